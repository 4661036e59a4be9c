"""The demo of `stes compare`: regions of a gauge network."""

from pathlib import Path

import pandas as pd
import xarray as xr

import stes
from stes.cli.demos import Outcome, call
from stes.io import write_table
from stes.report import picture

ORDER = 1


def write_gauges(folder: Path, seed: int) -> tuple[xr.Dataset, list[str]]:
    """Simulate a gauge network and write its files; return it with the arguments that read them."""
    rain = stes.datasets.gauge_network(seed=seed)
    gauges = rain[["lon", "lat", "region"]].to_dataframe()
    write_table(rain["rain"].T.to_pandas(), folder / "simulated_rain.csv", index=True)
    write_table(gauges, folder / "simulated_gauges.csv", index=True)
    return rain, ["simulated_rain.csv", "--sites", "simulated_gauges.csv"]


def demo(folder: Path, seed: int) -> Outcome:
    """Simulate rain in four regions, and see whether the clusters are those regions."""
    rain, inputs = write_gauges(folder, seed)
    gauges = rain[["lon", "lat"]].to_dataframe()
    command = call(folder, "compare", *inputs, "--when", ">= 20", "--stability", "-o", ".")

    found = pd.read_csv(folder / "site_summary.csv", index_col="site")
    overlap = pd.crosstab(found["cluster"], found["region"])
    right = overlap.max(axis=1).sum()
    clusters = stes.cluster(stes.detect(rain, ">= 20"))
    return Outcome(
        question="Which places behave alike?",
        planted=f"ten years of daily rain at {len(gauges)} gauges in four regions, with moving "
        "storms and outages. One gauge books most of its rain a day early.",
        found=f"{len(overlap)} clusters, which put {right} of the {len(gauges)} gauges with their "
        "own region.",
        recovered=len(overlap) == 4 and right >= len(gauges) - 1,
        command=command,
        picture=picture(
            "The simulated gauges, by cluster.", stes.plot.cluster_map, clusters, gauges
        ),
    )
