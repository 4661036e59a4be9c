"""Extract the observations from a table in any layout, as its plan says."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial, reduce

import numpy as np
import pandas as pd

from stes.io.plans.evidence import key_columns
from stes.io.plans.series import without_blanks
from stes.io.plans.series_plan import SeriesPlan
from stes.io.series.observations import Observations
from stes.io.series.sentinels import stated_codes
from stes.io.series.sites import attributes
from stes.io.series.units import table_unit, unit_of
from stes.io.series.variables import read_columns, read_variables, unpacked
from stes.io.tables import terms
from stes.io.tables.cells import PERIOD
from stes.io.tables.table import Table
from stes.io.times.clocks import CLOCK_LIKE
from stes.io.times.date_texts import DateTexts
from stes.io.times.dates import read_dates
from stes.model import one_spelling
from stes.runtime import Ints, listing

ONE_SITE = "a file per site"
_UNEXPLAINED = (
    " Most rows repeat a site and time. If a column that tells them apart is unread, name it in "
    "`time=`, `site=` or `parameter=`. If each row is an event, read the table as events. Only if "
    'they are repeated measurements, combine them, as with `duplicates="mean"`.'
)


def observe(plan: SeriesPlan, variable: str) -> Observations:
    """Extract a table's observations. `variable` names those of a wide or transposed table."""
    if plan.layout == "transposed":
        found = _transposed(plan, variable)
    else:
        found = _wide(plan, variable) if plan.layout == "wide" else _long(plan)
    stated = [] if plan.table.provider.name else stated_codes(plan.table.comments)
    return replace(found, stated_codes=stated)


def _long(plan: SeriesPlan) -> Observations:
    """Extract the observations from a table whose rows each belong to one site."""
    table, steps, site = plan.table, plan.steps, plan.site
    codes, ids = np.zeros(len(table), np.int32), pd.Index([table.title], dtype="str")
    if site:
        codes, texts = table.distinct(*site)
        labels = reduce(lambda left, right: left + " " + right, texts.values())
        placed = labels.notna().to_numpy()
        steps = steps if placed.all() else steps[placed[codes]]
        table, codes, ids = without_blanks(table, codes, pd.Index(labels), "site")
        codes, ids = _in_one_spelling(codes, ids, steps)
    pieces = []
    for name in plan.values:
        found = read_variables(table, name, plan.parameter, plan.units.get(name), codes, steps)
        if plan.parameter and len(plan.values) > 1:
            found = [replace(piece, name=f"{name}, {piece.name}") for piece in found]
        pieces += [unpacked(piece, table.provider) for piece in found]
    return Observations(
        source=table.source,
        sites=_latest(table, plan.attributes, codes, steps, plan.times).set_axis(ids),
        times=plan.times,
        pieces=pieces,
        layout=table.provider.name or ("long table" if site else ONE_SITE),
        shared_unit=plan.shared_unit,
        unread=partial(_unread, replace(plan, table=table, steps=steps), codes),
    )


def _in_one_spelling(sites: Ints, ids: pd.Index, steps: Ints) -> tuple[Ints, pd.Index]:
    """Merge sites whose names differ only as Mill and MILL do, unless they share a time."""
    merged, usual = pd.factorize(ids.str.normalize("NFKC").str.casefold().str.rstrip("."))
    if len(usual) == len(ids):
        return sites, ids
    rows = pd.DataFrame({"site": sites, "merged": merged[sites], "step": steps}).drop_duplicates()
    if rows.duplicated(["merged", "step"]).any():
        return sites, ids
    return pd.factorize(one_spelling(pd.Series(ids[sites])))  # type: ignore[no-any-return]


def _unread(plan: SeriesPlan, sites: Ints) -> str:
    """Explain repeats of a site and time by a column that the plan left out of their key."""
    table, time = plan.table, plan.time.columns if plan.time else []
    keys = sites.astype(np.int64) * len(plan.times) + plan.steps
    if parts := [*plan.parameter, *plan.units.values()]:
        keys += (keys.max() + 1) * table.distinct(*parts)[0].astype(np.int64)
    used = {*time, *plan.site, *parts, *(plan.values if len(plan.values) == 1 else ())}
    unused = [name for name in table.columns if name not in used and not terms.is_flag(name)]
    if not (found := key_columns(table, keys, unused)):
        is_rife = len(table) >= max(10, 2 * len(pd.unique(keys)))
        return _UNEXPLAINED if is_rife and not table.provider.name else ""
    name = found[0]
    if table.mostly(name, CLOCK_LIKE) or terms.says_time(name):
        return f' The rows differ in {name}. Read it too: `time="{",".join([*time, name])}"`.'
    return (
        f" The rows differ in {listing(found)}. Make a variable of each with "
        f'`parameter="{",".join([*plan.parameter, *found])}"`, or a site with `site="{name}"`, or '
        f'keep one with `where={{"{name}": "{table.sample(name)[0]}"}}`.'
    )


def _latest(
    table: Table, columns: Sequence[str], codes: Ints, steps: Ints, times: pd.Index
) -> pd.DataFrame:
    """Return each site's most recent metadata, since stations move and are renamed."""
    sites = pd.RangeIndex(codes.max() + 1)
    if not columns:
        return pd.DataFrame(index=sites)
    order = times.argsort().argsort()[steps] * len(table) + np.arange(len(table))
    stated = sum(table.cells[name].is_valid().to_numpy().astype(np.int8) for name in columns)
    best = np.zeros(len(sites), np.int64)
    np.maximum.at(best, codes, order + np.int64(len(times) * len(table)) * stated)
    return attributes(table.take(best % len(table)), columns)


def _wide(plan: SeriesPlan, variable: str) -> Observations:
    """Extract the observations from a table with one row per time and one column per site."""
    table, columns = plan.table, plan.values
    stated = table_unit(table)[1]
    units = pd.Series([unit_of(table, name) for name in columns])
    if units[units != ""].nunique() == 1:
        units[:] = units.max()
    pieces = []
    for unit, sites in units.groupby(units).indices.items():
        own = [columns[site] for site in sites]
        piece = read_columns(table, own, sites[:, None], plan.steps[None])
        pieces.append(replace(piece, name=variable, unit=unit or stated or piece.unit))
    return Observations(
        source=table.source,
        sites=pd.DataFrame(index=pd.Index(columns, dtype="str")),
        times=plan.times,
        pieces=pieces,
        layout="wide table",
        is_ordered=True,
        doubt=" Each column was taken as a site. If one column names the sites, give `site=`; "
        'if each file is one site, `layout="per-file"`.',
        unread=partial(_unread, plan, np.zeros(len(table), np.int32)),
    )


def _transposed(plan: SeriesPlan, variable: str) -> Observations:
    """Extract the observations from a table with one row per site and one column per time."""
    table, dated = plan.table, [name.rstrip("年년") for name in plan.values]
    name = "date" if all(re.match(PERIOD, text) for text in dated) else ""  # so 201701 is a month
    times = read_dates(
        DateTexts(pd.Series(dated), table.spelling, lambda _: f"the top of {table.source}", name)
    )
    codes, ids = np.zeros(len(table), np.int32), pd.Index([table.title], dtype="str")
    if plan.site:
        table, codes, ids = without_blanks(table, *_joined(table, plan.site, " "), "site")
    groups, called = np.zeros(len(table), int), pd.Index([variable])
    if plan.parameter:
        groups, called = _joined(table, plan.parameter, ", ")
        called = called.fillna(variable)
    pieces, steps = [], np.arange(len(dated))[:, None]
    for group, rows in pd.Series(groups).groupby(groups).indices.items():
        part = table.take(rows) if plan.parameter else table
        piece = read_columns(part, plan.values, codes[rows][None], steps)
        pieces.append(replace(piece, name=called[group], unit=table_unit(part)[1] or piece.unit))
    return Observations(
        source=table.source,
        sites=attributes(table, plan.attributes).groupby(codes).first().set_axis(ids),
        times=times,
        pieces=pieces,
        layout="a row per site",
        doubt=f" The sites were taken from {listing(plan.site)}; `site=` names another column.",
    )


def _joined(table: Table, columns: Sequence[str], mark: str) -> tuple[Ints, pd.Index]:
    """Return each row's code, and for each code the texts of some columns. All blank is NaN."""
    codes, texts = table.distinct(*columns)
    joined = reduce(lambda a, b: (a + mark + b).fillna(a).fillna(b), texts.values())
    return codes, pd.Index(joined)
