"""The demo of `stes sequences` looks for a sequence that was planted among drifting regions."""

from pathlib import Path

import pandas as pd

from stes.chance import ALPHA
from stes.cli.demos import Outcome, call
from stes.datasets.regions import PLANTED, drifting_regions
from stes.io import write_table
from stes.plot.patterns.following import follow_diagram
from stes.report import picture

ORDER = 3


def demo(folder: Path, seed: int) -> Outcome:
    """Simulate regions of five types, and see whether the best triple is the planted one."""
    regions = drifting_regions(seed=seed)
    write_table(regions, folder / "simulated_regions.parquet")
    linking = "--buffer", 25, "--tail-validity", "4h"
    command = call(folder, "sequences", "simulated_regions.parquet", *linking, "-o", ".")

    found = pd.read_csv(folder / "sequences.csv")
    found["sequence"] = found["sequence"].str.split(" -> ").map(tuple)
    found = found.sort_values("q", kind="stable")
    best = found[found["length"] == len(PLANTED)].iloc[0]
    return Outcome(
        question="What follows what?",
        planted=f"{regions['id'].nunique()} drifting regions of five types, in which the sequence "
        f"{' → '.join(PLANTED)} recurs.",
        found=f"the best supported sequence of three is {' → '.join(best['sequence'])}, with a "
        f"participation index of {best['participation']:.2f} where chance gives "
        f"{best['expected']:.3f} (q = {best['q']:.2g}).",
        recovered=best["sequence"] == PLANTED and float(best["q"]) <= ALPHA,
        command=command,
        picture=picture("Which type follows which.", follow_diagram, found),
    )
