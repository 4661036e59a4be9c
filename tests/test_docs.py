"""The examples in the manual run, and its links lead somewhere."""

import re
import runpy
import shlex
import warnings
from pathlib import Path

import pytest

import stes

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    """Each Python block, and each line of a shell block that begins with `stes`."""
    for language, code in re.findall(r"(?ms)^```(\w+)\n(.*?)^```", page.read_text("utf-8")):
        if language == "python":
            yield code
        elif language == "sh":
            lines = code.replace("\\\n", " ").splitlines()
            yield from (line for line in lines if line.startswith("stes "))


@pytest.mark.parametrize("page", [p for p in PAGES if any(examples(p))], ids=lambda p: p.name)
def test_examples_run(page, tmp_path, monkeypatch, request, run):
    if any("../shared" in example for example in examples(page)):
        (tmp_path / "shared").symlink_to(request.getfixturevalue("data").parent)
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    names = {}
    for example in examples(page):
        if example.startswith("stes "):
            words = shlex.split(example, comments=True)[1:]
            if "<" in words:
                *words, _, source = words
                monkeypatch.setattr("sys.stdin", Path(source).open())  # noqa: SIM115
            result = run(*words)
            assert result.code == 0, f"{example}\n{result.err}"
        else:
            Path("example.py").write_text(example, "utf-8")
            with warnings.catch_warnings(action="ignore", category=stes.StesWarning):
                names = runpy.run_path("example.py", names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            titles = re.findall(r"(?m)^#+ (.*)", path.read_text("utf-8").lower())
            assert anchor in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]


def test_the_api_reference_is_current():
    page = runpy.run_path(ROOT / "docs" / "make_api.py")["page"]()
    assert (ROOT / "docs" / "api.md").read_text("utf-8") == page, "run `make docs`"
