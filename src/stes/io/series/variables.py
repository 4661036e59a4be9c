"""Parse a table's value columns, with their units, censoring bounds and qualifiers."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from stes.io.providers.entries import Provider
from stes.io.series.observations import ValueBlock
from stes.io.series.units import unit_of
from stes.io.tables import names, terms
from stes.io.tables.columns import encode
from stes.io.tables.numbers import NOT_DETECTED, read_numbers, report_codes, stacked
from stes.io.tables.table import Table
from stes.runtime import Ints, listing, warn

_NO_LABEL = ("NA", "N/A", "n/a", "NaN", "nan", "null", "NULL", "#N/A")
_BELOW = rf"{NOT_DETECTED}|.*\b(?:below|less than|not detected|non-?detect)\b.*"
_ABOVE = r"(?i).*\b(?:above|greater than|too numerous)\b.*|tntc"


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


def read_variables(
    table: Table, value: str, parameter: Sequence[str], unit: str | None, site: Ints, time: Ints
) -> list[ValueBlock]:
    """Parse a value column of a long table, as a variable for each parameter and unit in it."""
    table = _with_bounds(table, value, unit)
    if not (parameter or unit):
        piece = read_columns(table, [value], site, time)
        bracketed = "" if re.search(r"\w\(\w\)$", value) else names.bracketed(value)  # not G(h)
        return [replace(piece, unit=unit_of(table, value) or piece.unit or bracketed)]
    codes, texts = table.distinct(*parameter, *filter(None, [unit]))
    labels = zip(*(texts[name].fillna("") for name in parameter), strict=True)
    called = [", ".join(filter(None, parts)) or value for parts in labels] if parameter else value
    kinds = pd.DataFrame({"name": called, "unit": texts[unit].fillna("") if unit else ""})
    groups = kinds.groupby(["name", "unit"])
    rows_of = pd.Series(codes).groupby(groups.ngroup().to_numpy()[codes]).indices
    values = table.drop(*(name for name in table.columns if name != value))
    pieces = []
    for (name, stated), rows in zip(groups.size().index, rows_of.values(), strict=True):
        part = values.take(rows).rename({value: name})
        piece = read_columns(part, [name], site[rows], time[rows])
        pieces.append(replace(piece, unit=stated or piece.unit))
    return pieces


def unpacked(piece: ValueBlock, provider: Provider) -> ValueBlock:
    """Convert a variable's numbers from the form in which their provider stores them."""
    storage = provider.storage(piece.name)
    if storage is None or piece.values.dtype.kind != "f":
        return piece
    values, low, high = piece.values, piece.low, piece.high
    if (is_missing := np.isin(values, storage.missing)).any():
        codes = listing([f"{code:g}" for code in np.unique(values[is_missing])])
        warn(f"In {piece.name}, {codes} is the code of {provider.name} for a missing value.")
        values = np.where(is_missing, np.nan, values)
    if (is_trace := values == storage.trace).any():
        values = np.where(is_trace, np.nan, values)
        low, high = np.where(is_trace, 0.0, np.nan), np.where(is_trace, 0.5, np.nan)
    if low is not None and high is not None:
        low, high = low / storage.per, high / storage.per
    return replace(
        piece, values=values / storage.per, low=low, high=high, unit=storage.unit or piece.unit
    )


def _with_bounds(table: Table, name: str, unit: str | None) -> Table:
    """Rewrite each censored value as a bound, such as "<0.5", from the other cells of its row.

    A < or > in a qualifier column applies to the value. Words such as "Not Detected", there or in
    the value's place, apply to the row's detection limit if it has one.
    """
    endings = ("flag", "cd", "attributes", "remark", "qualifier", "qualifiers", "symbol")
    flag, limit = table.find(names.stem(name) + ending for ending in endings), None
    if name == table.find(terms.VALUE) or table.find(terms.PARAMETER):
        flag, limit = flag or table.find(terms.REMARK), table.find(terms.LIMIT)
    symbols, words = _signs(table, flag) if flag else (None, None)
    if limit and (own := _signs(table, name)[1]) is not None:
        words = own if words is None else own.fillna(words)
    if symbols is None and words is None:
        return table
    values = table.text(name)
    if symbols is not None:
        values = values.mask(symbols.notna() & ~values.str.match("[<>]"), symbols + values)
    if words is None:
        return table.assign({name: pa.array(values, pa.string())})
    bounds = values.where(values.str.fullmatch(r"[\d.,]*[1-9][\d.,]*"))
    if limit:
        limits = table.text(limit).where(words.notna())
        bounds = limits.fillna(bounds)
        if unit and (limit_unit := table.find(terms.LIMIT_UNIT)):
            units = table.text(limit_unit).where(limits.notna()).fillna(table.text(unit))
            table = table.assign({unit: units})
    unknown = values.fillna(words.map({"<": "not detected", ">": "above limit"}))
    return table.assign({name: pa.array((words + bounds).fillna(unknown), pa.string())})


def _signs(table: Table, column: str) -> tuple[pd.Series | None, pd.Series | None]:
    """Return the < or > that each cell has as a symbol, and in words. Each is None if none has."""
    codes, texts = encode(table.cells[column])
    symbols = texts.str.extract("([<>]=?)", expand=False)
    words = pd.Series(index=texts.index, dtype="str")
    words[texts.str.fullmatch(_BELOW)], words[texts.str.fullmatch(_ABOVE)] = "<", ">"
    by_symbol, by_words = (
        pd.Series(signs.array[codes]) if signs.notna().any() else None for signs in (symbols, words)
    )
    return by_symbol, by_words
