"""These functions prepare the table that `stes rules` mines."""

import re
from typing import Any

import numpy as np
import pandas as pd

import stes
from stes.analyze._rules.options import CuttingOptions
from stes.analyze.core.declaration import listed
from stes.analyze.options.cases import ColumnOptions
from stes.model.table import clock_of
from stes.model.time import parse_times
from stes.rules import Bins, Columns, Source, case_records, case_table
from stes.runtime import InputError, counted, warn


def in_cases(source: Source, asked: CuttingOptions, columns: ColumnOptions) -> pd.DataFrame:
    """Return the table to mine, cut into cases and with real time in its types, as asked."""
    if asked.period or asked.window:
        source = stes.cut_cases(
            source,
            period=asked.period,
            window=asked.window,
            min_case_coverage=asked.min_case_coverage,
            own_spans=asked.own_spans,
        )
    elif asked.min_case_coverage or asked.own_spans:
        raise InputError("`min_case_coverage=` and `own_spans=` need a `period=` or a `window=`.")
    table = case_table(source)
    _note_open_ends(table)
    table = Columns.of(table, **columns.named).added_to(table)
    types = table["type"][table["start"].notna()].unique().tolist()
    if asked.gap_bins:
        table = stes.gap_bins(table, _bins(asked.gap_bins))
    if asked.duration_bins:
        table = stes.duration_bins(table, _bins(asked.duration_bins), types=types)
    return table


def _note_open_ends(table: pd.DataFrame) -> None:
    """Warn of blank ends in types whose other events last, since those may still go on."""
    lasting = table["type"].isin(table["type"][table["end"].notna()].unique())
    if count := int((lasting & table["start"].notna() & table["end"].isna()).sum()):
        warn(
            f"Took {counted(count, 'event')} with no end as instants, which patterns tell apart "
            "from events that last. For one that still goes on, fill in the end of the record."
        )


def _bins(text: str | Bins) -> Bins:
    """Parse edges, or a number of classes. In text a bare number is an edge, not a count."""
    if not isinstance(text, str):
        return text
    classes = re.fullmatch(r"(\d+)\s*classes", text.strip())
    return int(classes[1]) if classes else listed(text) or []


def earlier_and_later(table: pd.DataFrame, time: Any) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Split a table at a time, into the cases to mine and those that confirm the rules.

    A case with events on both sides is split too. Its later events are dropped if there are items,
    since the same item in both parts would confirm itself.
    """
    clock = clock_of(table)
    moment = parse_times("confirm_after", [time], clock)[0]
    starts = pd.Series(clock.ticks(table["start"]), table.index)
    cases = table["case"].to_numpy() if "case" in table else np.zeros(len(table))
    begun = starts.groupby(cases).transform("min")
    if case_records(table) is not None:
        begun = pd.Series(clock.ticks(table["period"]), table.index)
    elif undated := len(np.unique(cases[begun.isna()])):
        warn(f"Left out {counted(undated, 'case')} with no event, and so no time.")
    earlier, later = (begun < moment) & ~(starts >= moment), begun >= moment
    overhang = (begun < moment) & (starts >= moment)
    if not (table["start"].isna() & table["type"].notna()).any():
        later |= overhang
    elif overhang.any():
        count = counted(int(overhang.sum()), "event")
        warn(f"Left out {count} after `confirm_after=`, in cases with items that began before it.")
    if starts[earlier].isna().all() or starts[later].isna().all():
        raise InputError(
            f"`confirm_after=` leaves no cases on one side of {time}. The events begin from "
            f"{table['start'].min()} to {table['start'].max()}. Give a time in between, or cut "
            "long records into cases with `period=` or `window=`."
        )
    return table[earlier], table[later]
