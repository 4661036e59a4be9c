"""The demo of `stes graphs`: a cascade with two causes, among reports of uncertain place."""

import json
from pathlib import Path

import pandas as pd

import stes
from stes.cli.demos import Outcome, call
from stes.datasets.cascades import PLANTED, hazard_reports
from stes.io import write_table
from stes.report import picture

ORDER = 5


def demo(folder: Path, seed: int) -> Outcome:
    """Simulate the reports, and see whether the largest finding is the planted cascade."""
    reports = hazard_reports(seed=seed)
    write_table(reports, folder / "simulated_reports.csv")
    options = "--distance", "3km", "--within", "6h", "--min-support", "0.005", "--max-edges", "3"
    command = call(folder, "graphs", "simulated_reports.csv", *options, "-o", ".")

    found = pd.read_csv(
        folder / "graphs.csv", converters={"nodes": json.loads, "edges": json.loads}
    )
    shown = found[(found["q"] <= 0.05) & ~found["redundant"]]
    best = shown.loc[shown["edges"].map(len).idxmax()]
    count = reports["id"].nunique()
    return Outcome(
        question="Which cascades recur, when places are uncertain?",
        planted=f"{stes.describe_graph(*PLANTED)}, among {count:,} reports. Each has two candidate "
        f"places, which makes 2 to the power {count:,} possible worlds.",
        found=f"the largest cascade that beats chance and adds to its parts is {best.pattern}. It "
        f"occurs about {best.observed:.0f} times, where chance gives {best.expected:.1f} "
        f"(q = {best.q:.2g}).",
        recovered=best.pattern == stes.describe_graph(*PLANTED),
        command=command,
        picture=picture("The patterns that beat chance.", stes.plot.top_graphs, shown),
    )
