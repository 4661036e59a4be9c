"""This module words the summary that `stes detect` prints."""

import pandas as pd

from stes.model.matrix import EventMatrix, bits, runs
from stes.model.time import season_name, time_grid_of, time_text
from stes.runtime import counted


def summaries(found: pd.DataFrame | list[EventMatrix]) -> list[str]:
    """Describe the events that were found: a line for each matrix, or one for an event table."""
    if isinstance(found, list):
        return [_summary(events) for events in found]
    return [f"{counted(len(found), 'event')} of {counted(found['type'].nunique(), 'type')}."]


def _summary(events: EventMatrix) -> str:
    sites, steps = events.shape
    season = f" in {season_name(events.season)}" if events.season else ""
    cells = events.coverage()
    found = bits.count(runs.starts(events.event_bits)).sum()
    return (
        f'"{events.name}": {counted(found, "event")} over '
        f"{counted(cells['events'].sum(), 'cell')}, "
        f"at {(cells['events'] > 0).sum():,} of {counted(sites, 'site')}, in "
        f"{counted(steps, 'step')} of {time_grid_of(events.edges)} from "
        f"{time_text(events.edges[0])}; "
        f"{events.missing_share:.1%} of cells{season} are missing."
    )
