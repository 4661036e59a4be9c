"""The demo of `stes rules`: rain and floods in catchments."""

from pathlib import Path

import pandas as pd

import stes
from stes.cli.demos import Outcome, call
from stes.io import write_table
from stes.report import picture

ORDER = 4

_PLANTED = "rain[0,2] soil=clay => flood[1,3]"


def demo(folder: Path, seed: int) -> Outcome:
    """Simulate floods that follow rain on clay, and look for that rule and its delay."""
    events = stes.datasets.catchment_events(seed=seed)
    write_table(events, folder / "simulated_catchments.csv")
    options = "--period", "MS", "--max-gap", "1D", "-o", "."
    command = call(folder, "rules", "simulated_catchments.csv", *options)

    written = pd.read_csv(folder / "rules.csv", index_col="rule")
    found, recovered = f"{len(written)} rules, but not that one.", False
    if _PLANTED in written.index:
        confidence, minutes = written.loc[_PLANTED, ["confidence", "delay_minutes"]]
        ratio, q, redundant = written.loc[_PLANTED, ["ratio", "q", "redundant"]]
        hours = minutes / 60
        found = (
            f"{_PLANTED}, with a confidence of {confidence:.0%} ({ratio:.0f} times chance) and a "
            f"delay of {hours:.1f} h."
        )
        recovered = q <= 0.05 and not redundant and confidence > 0.85 and abs(hours - 6) < 1

    months = stes.cut_cases(events, period="MS")
    rules = stes.mine_rules(months, min_support=0.1, min_confidence=0.7, max_size=3, max_gap="1D")
    planted = rules[rules["rule"].isin([_PLANTED, "flood[0,2] => alarm[1,1]"])]
    return Outcome(
        question="Which arrangements of events recur?",
        planted=f"a year of rain, floods, alarms, wind and fog in {events['case'].nunique()} "
        "catchments. On clay, 95% of rain overlaps a flood that begins about 6 h later.",
        found=found,
        recovered=recovered,
        command=command,
        picture=picture("Two of the rules found.", stes.plot.rule_bars, planted),
    )
