"""The demo of `stes select`: the few gauges that stand for a whole network."""

from pathlib import Path

import pandas as pd

import stes
from stes.cli.demos import Outcome, call
from stes.cli.demos.compare import write_gauges
from stes.report import picture

ORDER = 2


def demo(folder: Path, seed: int) -> Outcome:
    """Simulate rain in four regions, and see whether a gauge is kept in each."""
    rain, inputs = write_gauges(folder, seed)
    command = call(folder, "select", *inputs, "--when", ">= 20", "--keep", 4, "-o", ".")

    kept = pd.read_csv(folder / "selection.csv").query("status == 'kept'")
    row = pd.read_csv(folder / "curve.csv", index_col="kept").loc[4]
    faulty = pd.read_csv(folder / "faults.csv")["site"].unique().tolist()
    chosen, gauges = stes.select_sites(rain, ">= 20", keep=4), rain[["lon", "lat"]].to_dataframe()
    return Outcome(
        question="Which sites should be kept?",
        planted="the same gauges, of which only four can be kept. Each region has its own storms, "
        "and G01 books most of its rain a day early.",
        found=f"four gauges in {kept['region'].nunique()} regions, with a skill of "
        f"{row['skill']:.2f} against {row['random']:.2f} for random ones. Faults: "
        f"{', '.join(faulty) or 'none'}.",
        recovered=kept["region"].nunique() == 4 and faulty == ["G01"],
        command=command,
        picture=picture("The kept gauges, as triangles.", stes.plot.selection_map, chosen, gauges),
    )
