"""Parse a table's value columns, with their units, censoring bounds and qualifiers."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from stes.io.series.observations import ValueBlock
from stes.io.series.units import unit_of
from stes.io.tables import names
from stes.io.tables.columns import encode
from stes.io.tables.numbers import NOT_DETECTED, read_numbers, report_codes, stacked
from stes.io.tables.table import Table
from stes.runtime import Ints

_NO_LABEL = ("NA", "N/A", "n/a", "NaN", "nan", "null", "NULL", "#N/A")


def read_columns(table: Table, columns: Sequence[str], site: Ints, time: Ints) -> ValueBlock:
    """Parse concatenated columns as one variable: numeric if most cells are, else labels."""
    piece = ValueBlock(
        name=columns[0],
        unit="",
        site=site,
        time=time,
        values=np.empty(0),
        place=lambda position: table.at([position % len(table)]),
    )
    numbers = read_numbers(table, columns)
    if numbers is None:
        codes, texts = encode(stacked(table, columns), [*_NO_LABEL, *table.spelling.na_values])
        return replace(piece, values=texts.to_numpy(object, na_value=None)[codes])
    report_codes(
        numbers.codes, table.source if len(columns) > 1 else f"{columns[0]} of {table.source}"
    )
    return replace(
        piece, values=numbers.values, low=numbers.low, high=numbers.high, unit=numbers.unit
    )


def read_column(table: Table, name: str, site: Ints, time: Ints) -> ValueBlock:
    """Parse one value column of a long table as a variable, with its unit."""
    piece = read_columns(_with_bounds(table, name), [name], site, time)
    return replace(piece, unit=unit_of(table, name) or piece.unit or names.bracketed(name))


def by_parameter(
    table: Table, value: str, variable: str | None, unit: str | None, site: Ints, time: Ints
) -> list[ValueBlock]:
    """Split a value column into variables by each row's parameter name, unit or both."""
    table = _with_limits(_with_bounds(table, value), value)
    codes, texts = table.distinct(*filter(None, (variable, unit)))
    kinds = pd.DataFrame(
        {"name": texts[variable] if variable else value, "unit": texts[unit] if unit else ""}
    )
    kinds = kinds.fillna({"name": value, "unit": ""})
    groups = kinds.groupby(["name", "unit"])
    rows_of = pd.Series(codes).groupby(groups.ngroup().to_numpy()[codes]).indices
    values = table.drop(*(name for name in table.columns if name != value))
    pieces = []
    for (name, stated), rows in zip(groups.size().index, rows_of.values(), strict=True):
        part = values.take(rows).rename({value: name})
        piece = read_columns(part, [name], site[rows], time[rows])
        pieces.append(replace(piece, unit=stated or piece.unit))
    return pieces


def flag_of(table: Table, name: str) -> str | None:
    """Find the qualifier column of a value column, such as "Rain Flag" for "Rain (mm)"."""
    endings = ("flag", "cd", "attributes", "remark", "qualifier", "qualifiers", "symbol")
    return table.find(names.stem(name) + ending for ending in endings)


def _with_bounds(table: Table, name: str) -> Table:
    """Prefix each censored value with the < or > sign from its qualifier column."""
    flag = flag_of(table, name)
    if name == table.find(names.VALUE):
        flag = flag or table.find(("remark", "remarkcd", "qualifier", "flag"))
    if flag is None:
        return table
    codes, texts = encode(table.cells[flag])
    signs = texts.str.extract("([<>]=?)", expand=False)
    if signs.isna().all():
        return table
    values = table.text(name)
    signs = pd.Series(signs.array[codes]).mask(values.str.match("[<>]"))
    return table.assign({name: pa.array(signs.fillna("") + values, pa.string())})


def _with_limits(table: Table, name: str) -> Table:
    """Rewrite each non-detect as "<limit", where its row gives a detection limit."""
    limit = table.find(names.LIMIT)
    if limit is None:
        return table
    values, limits = table.text(name), table.text(limit)
    below = values.str.fullmatch(NOT_DETECTED) & limits.notna()
    return table.assign({name: pa.array(values.mask(below, "<" + limits), pa.string())})
