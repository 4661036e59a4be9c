"""The conventions that hold across the package."""

import inspect
import pkgutil
import re
import subprocess
import sys
from pathlib import Path

import pytest

import stes

PACKAGES = [stes, stes.plot, stes.datasets]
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


@pytest.mark.parametrize("package", PACKAGES, ids=lambda package: package.__name__)
def test_no_submodule_shares_a_name_with_a_public_function(package):
    modules = {module.name for module in pkgutil.iter_modules(package.__path__)}
    assert modules & set(package.__all__) <= {"plot", "datasets"}


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "stes", "--help"]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "pandas", "numba", "matplotlib"}


def test_naive_twins_share_no_code():
    twins = list((Path(__file__).parent / "naive").glob("*.py"))
    assert twins
    for twin in twins:
        assert not re.search(r"(?m)^\s*(from|import) stes", twin.read_text("utf-8"))
