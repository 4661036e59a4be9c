"""Runs the modules of `stes.cli.demos`, and gathers their outcomes on one page."""

import importlib
import pkgutil
from pathlib import Path

from stes.cli import demos
from stes.cli.demos import Outcome
from stes.cli.talk import say
from stes.report import Page, Section
from stes.runtime import counted


def run_demos(root: Path, seed: int) -> dict[str, Outcome]:
    """The outcome of each job, under the name of its folder in `root`."""
    modules = {
        found.name: importlib.import_module(f"{demos.__name__}.{found.name}")
        for found in pkgutil.iter_modules(demos.__path__)
    }
    say("All data is simulated. A first run also compiles, which takes a while.")
    outcomes = {}
    for name in sorted(modules, key=lambda name: modules[name].ORDER):
        (root / name).mkdir()
        outcomes[name] = modules[name].demo(root / name, seed)
        say(f"{name}: {outcomes[name].found}")
    return outcomes


def index_page(outcomes: dict[str, Outcome]) -> Page:
    """A section for each job, with a link to its report."""
    recovered = sum(outcome.recovered for outcome in outcomes.values())
    sections = [
        Section(
            outcome.question,
            [
                f"Planted: {outcome.planted}",
                f"Found: {outcome.found}",
                f"To run it again, in the folder {name}:",
            ],
            [outcome.picture] if outcome.picture else [],
            command=outcome.command,
            links={"Open the report": f"{name}/report.html"},
        )
        for name, outcome in outcomes.items()
    ]
    finding = (
        f"On simulated data with planted answers, stes recovers the answer in {recovered} of "
        f"{counted(len(outcomes), 'job')}."
    )
    return Page("stes demo", finding, sections=sections)
