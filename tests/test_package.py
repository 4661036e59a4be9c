"""The conventions that hold across the package."""

import inspect
import pkgutil
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

import stes

PACKAGES = [stes, stes.analyze, stes.plot, stes.datasets]
PUBLIC = {
    f"{package.__name__}.{name}": getattr(package, name)
    for package in PACKAGES
    for name in package.__all__
    if getattr(package, name) not in PACKAGES
}
FUNCTIONS = {name: thing for name, thing in PUBLIC.items() if inspect.isfunction(thing)}
OPTIONAL_DATA = {"other", "when", "sites", "clusters", "bins", "Y"}


@pytest.mark.parametrize("name", PUBLIC)
def test_public_names_are_documented(name):
    assert PUBLIC[name].__doc__


@pytest.mark.parametrize("name", FUNCTIONS)
def test_options_are_keyword_only(name):
    parameters = inspect.signature(FUNCTIONS[name]).parameters.values()
    optional = [
        p.name for p in parameters if p.kind is not p.KEYWORD_ONLY and p.default is not p.empty
    ]
    assert set(optional) <= OPTIONAL_DATA


def section(docstring, title):
    found = re.search(rf"(?ms)^{title}\n-+\n(.*?)(?=^\w[\w ]*\n---|\Z)", docstring)
    return found[1] if found else ""


@pytest.mark.parametrize("name", FUNCTIONS)
def test_parameters_and_results_are_documented(name):
    docstring, signature = inspect.getdoc(FUNCTIONS[name]), inspect.signature(FUNCTIONS[name])
    entries = re.findall(r"(?m)^\S.*", section(docstring, "Parameters"))
    assert set(re.findall(r"\w+", " ".join(entries))) == set(signature.parameters)
    assert section(docstring, "Returns") or signature.return_annotation is None


@pytest.mark.parametrize("name", [name for name in PUBLIC if "Error" not in name])
def test_options_are_spelled_out(name):
    thing = PUBLIC[name]
    members = [value for key, value in vars(thing).items() if not key.startswith("_")]
    for function in filter(inspect.isfunction, [thing, thing.__init__, *members]):
        kinds = [each.kind for each in inspect.signature(function).parameters.values()]
        assert inspect.Parameter.VAR_KEYWORD not in kinds


@pytest.mark.parametrize("name", FUNCTIONS)
def test_whatever_takes_a_measure_of_events_takes_its_siblings(name):
    options = set(inspect.signature(FUNCTIONS[name]).parameters)
    if FUNCTIONS[name].__module__.startswith("stes.compare") and "measure" in options:
        assert {"min_union", "tolerance"} <= options


def test_no_folder_is_a_heap():
    root = Path(__file__).parents[1]
    files = [path for top in ("src", "tests", "benchmarks") for path in (root / top).rglob("*.py")]
    sizes = Counter(path.parent for path in files if path.name != "__init__.py")
    del sizes[root / "src/stes/cli/commands"]  # one short file for each command
    assert {folder: size for folder, size in sizes.items() if size > 17} == {}


def test_other_packages_are_imported_through_their_exports():
    source = Path(stes.__file__).parent
    exporting = r"stes\.(analyze\.core|model\.\w+|plot\..*|datasets\..*)"
    for path in source.glob("*/**/*.py"):
        imports = re.findall(r"(?m)^\s*from (stes\.(\w+)\.\S+) import", path.read_text("utf-8"))
        foreign = [module for module, top in imports if top != path.relative_to(source).parts[0]]
        assert [module for module in foreign if not re.fullmatch(exporting, module)] == [], path


@pytest.mark.parametrize("package", PACKAGES, ids=lambda package: package.__name__)
def test_no_submodule_shares_a_name_with_a_public_function(package):
    modules = {module.name for module in pkgutil.iter_modules(package.__path__)}
    assert modules & set(package.__all__) <= {"analyze", "plot", "datasets"}


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "stes", "--help"]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "pandas", "numba", "matplotlib"}


def test_naive_twins_share_no_code():
    twins = list((Path(__file__).parent / "naive").rglob("*.py"))
    assert twins
    for twin in twins:
        assert not re.search(r"(?m)^\s*(from|import) stes", twin.read_text("utf-8"))
