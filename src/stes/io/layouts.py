"""How a table arranges its sites, times and variables."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from stes.io.observations import Observations, Piece
from stes.io.sites import attributes, position_columns
from stes.io.tables import names
from stes.io.tables.dates import Dates
from stes.io.tables.header import DATE_LIKE, UNNAMED
from stes.io.tables.numbers import read_numbers
from stes.io.tables.table import Table
from stes.io.tables.times import TimeColumns, find_time, named_time, read_times
from stes.io.variables import by_parameter, read_column, read_columns, unit_of
from stes.model.arrays import Ints
from stes.model.errors import InputError, counted, listing, warn

LAYOUTS = ("long", "wide", "per-file", "transposed")

_TIME_NAMES = frozenset(
    names.TIME + names.CLOCK + names.ZONE + names.YEAR + names.MONTH + names.DAY
    + names.DAY_OF_YEAR + names.MINUTE + ("calendar", "wateryear", "season", "weekday", "week")
)  # fmt: skip
_SITE_NAMES = frozenset(names.SITE + names.NAME + names.AREA + names.SITE_TRAITS)


@dataclass(frozen=True)
class Plan:
    """What the user has said about the tables."""

    site: str | None
    time: str | Sequence[str] | None
    layout: str | None
    variables: Sequence[str]

    def time_of(self, table: Table) -> TimeColumns | None:
        """A table's time, if it has one."""
        if self.time:
            first = self.time.split(",")[0] if isinstance(self.time, str) else self.time[0]
            is_absent = not table.get(first) and (table.is_sheet or position_columns(table))
            return None if is_absent else named_time(table, "time", self.time)
        if not table.has_header:
            raise InputError(
                f"{table.source} has no header. Add a first line that names its columns, or name "
                'them by position, as in `time="column 1"`.'
            )
        return find_time(table)

    def is_transposed(self, table: Table) -> bool:
        """Whether the header is of dates, and each row a site."""
        if self.layout or self.time:
            return self.layout == "transposed"
        dated = sum(bool(re.match(DATE_LIKE, name)) for name in table.columns)
        return table.has_header and dated > 1 and not table.find(names.TIME)


def observe(table: Table, time: TimeColumns, plan: Plan, variable: str) -> Observations:
    """The observations in a table that has a row for each time. A wide one holds `variable`."""
    [(steps, times)] = read_times(table, time)
    table, steps, times = _without_blanks(table, steps, times, "time")
    rest = [
        name
        for name in table.columns
        if name not in time.columns
        and (names.stem(name) not in _TIME_NAMES or _may_be_data(name))
        and not (table.has_header and UNNAMED.fullmatch(name))
    ]
    if unnamed := [
        n for n in table.columns[1:] if n not in (*rest, *time.columns) and UNNAMED.fullmatch(n)
    ]:
        warn(f"Left out {listing(unnamed)} of {table.source}, for want of a name.")
    site = _site_columns(table, rest, plan)
    if site:
        return _long(table, site, rest, steps, times, plan)
    rest = [name for name in rest if not names.is_flag(name) or name in (plan.variables)]
    if not rest:
        raise InputError(f"There is a time but no values. {table.contents()}")
    if plan.layout == "per-file" or (plan.layout is None and _are_variables(table, rest)):
        table = table.assign({"site": pa.repeat(table.title, len(table))})
        return replace(_long(table, ["site"], rest, steps, times, plan), layout="a file per site")
    return _wide(table, rest, steps, times, variable, plan)


def _may_be_data(name: str) -> bool:
    """Short names such as T, MO and DD are also variables and sites."""
    return len(name.strip()) <= 2 or names.key(name) in ("step", "period", "valid")


def _without_blanks(
    table: Table, codes: Ints, labels: pd.Index, what: str
) -> tuple[Table, Ints, pd.Index]:
    """Leave out the rows that have no time, or no site. The labels that remain are distinct."""
    recoded, distinct = pd.factorize(labels)
    if len(distinct) == len(labels):
        return table, codes, labels
    codes = recoded[codes]
    if (codes < 0).all():
        raise InputError(f"No row of {table.source} has a {what}.")
    if len(blank := np.flatnonzero(codes < 0)):
        warn(f"Left out {counted(len(blank), 'row')} with no {what}, at {table.at(blank)}.")
    return table.take(codes >= 0), codes[codes >= 0], distinct


def _site_columns(table: Table, rest: Sequence[str], plan: Plan) -> list[str]:
    """The column of site ids, else the two of positions, else none."""
    if plan.site:
        return [table.named("site", plan.site)]
    if plan.layout in ("wide", "per-file"):
        return []
    if site := table.find(names.SITE):
        return [site]
    for site in filter(
        None, (table.find([key]) for key in ("id", "code", *names.NAME, *names.AREA))
    ):
        if site in rest and not _counts_rows(table, site):
            return [site]
    if positions := position_columns(table):
        return list(positions.values())
    if plan.layout == "long":
        raise _no_site(table)
    return []


def _counts_rows(table: Table, name: str) -> bool:
    sample = table.sample(name)
    return bool(sample.is_unique and sample.str.isdigit().all() and len(sample) > 1)


def _no_site(table: Table) -> InputError:
    return InputError(f"Name the column of site ids with `site=`. {table.contents()}")


def _are_variables(table: Table, columns: Sequence[str]) -> bool:
    """Whether a table with no site column is of one site: its columns are named for quantities."""
    if table.find(names.VARIABLE) and table.find(names.VALUE):
        return True
    quantities = [names.quantity(name) for name in columns]
    plain = any(names.stem(name) in names.QUANTITY_WORDS for name in columns)
    named = [word for word in quantities if word]
    if len(named) > len(set(named)) == 1 and not plain:  # such as rain_A, rain_B
        return False
    return 2 * len(named) > len(columns) or (plain and len(columns) <= 12)


def _wide(
    table: Table, columns: Sequence[str], steps: Ints, times: pd.Index, variable: str, plan: Plan
) -> Observations:
    if plan.layout is None and len(times) < len(table) and len(columns) <= 20:
        if any(read_numbers(table, [name]) is None for name in columns[:-1]):
            raise _no_site(table)
    units = pd.Series([unit_of(table, name) for name in columns])
    if units[units != ""].nunique() == 1:
        units[:] = units.max()
    pieces = []
    for unit, sites in units.groupby(units).indices.items():
        piece = read_columns(table, [columns[site] for site in sites], sites[:, None], steps[None])
        pieces.append(replace(piece, name=variable, unit=unit or piece.unit))
    return Observations(
        source=table.source,
        sites=pd.DataFrame(index=pd.Index(columns, dtype="str")),
        times=times,
        pieces=pieces,
        layout="wide table",
        is_ordered=True,
        doubt=" Each column was taken as a site. If one column names the sites, give `site=`; "
        'if each file is one site, `layout="per-file"`.',
    )


def _long(
    table: Table, site: list[str], rest: Sequence[str], steps: Ints, times: pd.Index, plan: Plan
) -> Observations:
    codes, texts = table.distinct(*site)
    ids = texts[site[0]] if len(site) == 1 else texts[site[0]] + " " + texts[site[1]]
    placed = ids.notna().to_numpy()
    steps = steps if placed.all() else steps[placed[codes]]
    table, codes, ids = _without_blanks(table, codes, pd.Index(ids), "site")

    wanted = {names.key(name) for name in plan.variables}
    positions = position_columns(table).values()
    rest = [name for name in rest if name not in site or name in positions]
    free = [name for name in rest if names.key(name) not in wanted]
    traits = [name for name in free if name in positions or names.stem(name) in _SITE_NAMES]
    flags = [name for name in free if names.is_flag(name)]
    columns = [name for name in rest if name not in traits and name not in flags]
    traits = [
        name for name in traits if not (names.key(name) == "id" and _counts_rows(table, name))
    ]

    if table.find(names.VALUE) and (table.find(names.VARIABLE) or table.find(names.UNIT)):
        pieces = by_parameter(table, codes, steps)
    else:
        pieces = [read_column(table, name, codes, steps) for name in columns]
        fixed = [p for p in pieces if p.name in free and _describes_sites(p, len(ids))]
        if len(fixed) < len(pieces):
            traits += [piece.name for piece in fixed]
            pieces = [piece for piece in pieces if piece.name not in traits]
    if not pieces:
        raise InputError(f"There are sites and times but no values. {table.contents()}")
    sites = _latest(table, traits, codes, steps, times).set_axis(ids)
    return Observations(
        source=table.source, sites=sites, times=times, pieces=pieces, layout="long table"
    )


def _describes_sites(piece: Piece, sites: int) -> bool:
    """Whether a column of labels never changes within a site."""
    if piece.values.dtype.kind != "O" or names.quantity(piece.name) or len(piece.values) == sites:
        return False
    labels = np.full(sites, None)
    labels[piece.site] = piece.values
    return bool(pd.notna(labels).all() and (labels[piece.site] == piece.values).all())


def _latest(
    table: Table, columns: Sequence[str], codes: Ints, steps: Ints, times: pd.Index
) -> pd.DataFrame:
    """Each site's attributes as last stated, since stations move and are renamed."""
    sites = pd.RangeIndex(codes.max() + 1)
    if not columns:
        return pd.DataFrame(index=sites)
    order = times.argsort().argsort()[steps] * len(table) + np.arange(len(table))
    stated = sum(table.cells[name].is_valid().to_numpy().astype(np.int8) for name in columns)
    best = np.zeros(len(sites), np.int64)
    np.maximum.at(best, codes, order + np.int64(len(times) * len(table)) * stated)
    return attributes(table.take(best % len(table)), columns)


def observe_transposed(table: Table, plan: Plan, variable: str) -> Observations:
    """The observations in a table that has a row for each site and a column for each time."""
    dated = [name for name in table.columns if re.match(rf"{DATE_LIKE}|-?\d", name)]
    others = [name for name in table.columns if name not in dated]
    if not (dated and others):
        raise InputError(f"Expected site ids, then a column for each time. {table.contents()}")
    site = table.named("site", plan.site) if plan.site else table.find(names.SITE) or others[0]
    times = Dates(pd.Series(dated), table.spelling, lambda _: f"the top of {table.source}").read()
    codes, texts = table.distinct(site)
    table, codes, ids = _without_blanks(table, codes, pd.Index(texts[site]), "site")
    piece = read_columns(table, dated, codes[None], np.arange(len(dated))[:, None])
    traits = [name for name in others if name != site]
    return Observations(
        source=table.source,
        sites=attributes(table, traits).groupby(codes).first().set_axis(ids),
        times=times,
        pieces=[replace(piece, name=variable)],
        layout="a row per site",
        doubt=f" The sites were taken from {site}; `site=` names another column.",
    )
