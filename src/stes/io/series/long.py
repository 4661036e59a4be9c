"""Extract observations from tables in long layout, where each row names its site."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from stes.io.series.observations import Observations, ValueBlock
from stes.io.series.sites import attributes, position_columns
from stes.io.series.units import unit_columns
from stes.io.series.variables import by_parameter, read_column
from stes.io.tables import names
from stes.io.tables.table import Table
from stes.runtime import InputError, Ints, counted, warn

_SITE_NAMES = frozenset(names.SITE + names.NAME + names.AREA + names.SITE_METADATA)


def observe_long(
    table: Table,
    site: list[str],
    rest: Sequence[str],
    steps: Ints,
    times: pd.Index,
    variables: Sequence[str],
) -> Observations:
    """Extract the observations in the value columns `rest` of a long table.

    `site` is the id column or the two coordinate columns. `steps` gives each row's index in
    `times`.
    """
    codes, texts = table.distinct(*site)
    ids = texts[site[0]] if len(site) == 1 else texts[site[0]] + " " + texts[site[1]]
    placed = ids.notna().to_numpy()
    steps = steps if placed.all() else steps[placed[codes]]
    table, codes, ids = without_blanks(table, codes, pd.Index(ids), "site")

    wanted = {names.key(name) for name in variables}
    positions = list(position_columns(table).values())
    rest = [name for name in rest if name not in (*site, *positions)]
    free = [name for name in rest if names.key(name) not in wanted]
    metadata = [name for name in free if _is_site_metadata(name)]
    columns = [
        name for name in rest if name not in metadata and not (name in free and names.is_flag(name))
    ]
    # With nothing else, a reservoir's elevation or a pump's status is what was observed.
    columns = columns or [name for name in rest if name != table.find(names.NAME)][-1:]
    metadata = [name for name in metadata if name not in columns] + positions

    value, variable = table.find(names.VALUE), table.find(names.VARIABLE)
    units, shared_unit = unit_columns(table, columns)
    if value and variable:
        pieces = by_parameter(table, value, variable, units.get(value), codes, steps)
    else:
        pieces = []
        for name in columns:
            if name in units:
                pieces += by_parameter(table, name, None, units[name], codes, steps)
            elif name not in units.values():
                pieces.append(read_column(table, name, codes, steps))
        fixed = [p for p in pieces if p.name in free and _describes_sites(p, len(ids))]
        if len(fixed) < len(pieces):
            metadata += [piece.name for piece in fixed]
            pieces = [piece for piece in pieces if piece.name not in metadata]
    if not pieces:
        raise InputError(f"There are sites and times but no values. {table.contents()}")
    sites = _latest(table, metadata, codes, steps, times).set_axis(ids)
    return Observations(
        source=table.source,
        sites=sites,
        times=times,
        pieces=pieces,
        layout="long table",
        shared_unit=shared_unit,
    )


def _is_site_metadata(name: str) -> bool:
    return names.stem(name) in _SITE_NAMES or names.words(name)[:1] in (["elevation"], ["elev"])


def _describes_sites(piece: ValueBlock, sites: int) -> bool:
    """Return whether a text column is constant within each site, and so is site metadata."""
    if piece.values.dtype.kind != "O" or names.quantity(piece.name) or len(piece.values) == sites:
        return False
    labels = np.full(sites, None)
    labels[piece.site] = piece.values
    return bool(pd.notna(labels).all() and (labels[piece.site] == piece.values).all())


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


def without_blanks(
    table: Table, codes: Ints, labels: pd.Index, what: str
) -> tuple[Table, Ints, pd.Index]:
    """Drop the rows whose site or time is blank, and recode the rest to distinct labels."""
    recoded, distinct = pd.factorize(labels)
    if len(distinct) == len(labels):
        return table, codes, labels
    codes = recoded[codes]
    if (codes < 0).all():
        raise InputError(f"No row of {table.source} has a {what}.")
    if len(blank := np.flatnonzero(codes < 0)):
        warn(f"Left out {counted(len(blank), 'row')} with no {what}, at {table.at(blank)}.")
    return table.take(codes >= 0), codes[codes >= 0], distinct
