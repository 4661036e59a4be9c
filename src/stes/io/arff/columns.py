"""Parse the text values of ARFF attributes into DataFrame columns."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from stes.io.arff import tokens, wpi
from stes.io.arff.header import Attribute
from stes.io.arff.tokens import Malformed, Row, on_line
from stes.runtime import Array, InputError, listing, warn

STRING_KINDS = ("sequence", "events", "set", "string", "date")
RELATIONAL_KINDS = ("rows", "columns")

_PARSERS: dict[str, Callable[[str], Any]] = {
    "sequence": wpi.sequence,
    "events": wpi.events,
    "set": wpi.members,
}
_JAVA_DATE = {
    "yyyy": "%Y",
    "yy": "%y",
    "MMMM": "%B",
    "MMM": "%b",
    "M": "%m",
    "d": "%d",
    "D": "%j",
    "H": "%H",
    "h": "%I",
    "m": "%M",
    "s": "%S",
    "S": "%f",
    "a": "%p",
    "y": "%Y",
    "EEEE": "%A",
    "E": "%a",
    "Z": "%z",
    "X": "%z",
    "z": "%Z",
}


def columns(
    attribute: Attribute, cells: Row, lines: Sequence[int], kind: str | None
) -> list[tuple[str, Any]]:
    """Parse an attribute into (name, column) pairs: one, or one per series if relational."""
    if attribute.type == "relational":
        return _relational(attribute, cells, lines, kind)
    return [(attribute.name, _column(attribute, cells, lines, kind))]


def _column(attribute: Attribute, cells: Row, lines: Sequence[int], kind: str | None) -> Any:
    if attribute.type == "numeric":
        return _numbers(attribute, cells, lines)
    if attribute.type == "nominal":
        codes = pd.Index(attribute.values, dtype=object).get_indexer(pd.Index(cells, dtype=object))
        _require(codes >= 0, f"one of {listing(attribute.values)}", attribute, cells, lines)
        return pd.Categorical.from_codes(codes, pd.Index(attribute.values, dtype="str"))
    kind = "date" if attribute.type == "date" else kind or _string_kind(attribute, cells)
    if kind == "date":
        return _dates(attribute, cells, lines)
    if kind == "string":
        return pd.array(cells, dtype="str")
    return _objects(_each(_PARSERS[kind], attribute, cells, lines))


def _numbers(attribute: Attribute, cells: Row, lines: Sequence[int]) -> Array:
    try:
        return wpi.numbers(cells)
    except Malformed:
        _each(wpi.number, attribute, cells, lines)  # to name the line
        raise


def _each(
    parse: Callable[[str], Any], attribute: Attribute, cells: Row, lines: Sequence[int]
) -> list[Any]:
    parsed: list[Any] = []
    try:
        parsed.extend(None if cell is None else parse(cell) for cell in cells)
    except Malformed as fault:
        raise fault.at(lines[len(parsed)], attribute.name) from None
    return parsed


def _require(
    good: Array, expected: str, attribute: Attribute, cells: Row, lines: Sequence[int]
) -> None:
    for row in np.flatnonzero(~good).tolist():
        if (cell := cells[row]) is not None:
            raise Malformed(f"{cell[:40]!r} is not {expected}.").at(lines[row], attribute.name)


def _objects(cells: list[Any]) -> Array:
    return np.fromiter(cells, object, len(cells))


def _string_kind(attribute: Attribute, cells: Row) -> str:
    if attribute.kind in STRING_KINDS:
        return attribute.kind
    kind = wpi.guess_kind([cell for cell in cells if cell is not None])
    return kind or _raise_ambiguous(
        attribute, "sequences of two values, or one event each", "sequence", "events"
    )


def _raise_ambiguous(attribute: Attribute, doubt: str, *kinds: str) -> Any:
    options = " or ".join(f'`kinds={{"{attribute.name}": "{kind}"}}`' for kind in kinds)
    raise InputError(
        f"line {attribute.line}: {attribute.name} may hold {doubt}. Say which with {options}."
    )


def _dates(attribute: Attribute, cells: Row, lines: Sequence[int]) -> pd.Index:
    pattern = " ".join(attribute.values)
    with on_line(attribute.line, attribute.name):
        spelling = re.sub(r"'[^']*'|([A-Za-z])\1*|%", _directive, pattern) or "ISO8601"
        zoned = "%z" in spelling.lower() or (
            not pattern
            and any(re.search(r":\d\d(Z|[+-]\d\d:?\d\d)$|\.\d+[Z+-]", c or "") for c in cells)
        )
        try:
            dates = pd.to_datetime(
                pd.Index(cells, dtype="str"), format=spelling, errors="coerce", utc=zoned
            )
        except (ValueError, re.error) as error:
            raise Malformed(f"the dates cannot be read as {pattern!r}: {error}") from None
    _require(dates.notna(), f"a date such as {pattern or 'yyyy-MM-dd'}", attribute, cells, lines)
    return dates.as_unit("us")


def _directive(part: re.Match[str]) -> str:
    """Translate one field of a Java date pattern to a strptime directive."""
    if part[1] is None:
        return (part[0].strip("'") or "'").replace("%", "%%")
    if part[1] not in _JAVA_DATE:
        raise Malformed(f"{part[0]} in a date pattern is not understood.")
    return _JAVA_DATE.get(part[0], _JAVA_DATE[part[1]])


def _relational(
    attribute: Attribute, cells: Row, lines: Sequence[int], kind: str | None
) -> list[tuple[str, Any]]:
    inner = attribute.inner

    def bag(text: str) -> list[Row]:
        return [tokens.dense_row(row, len(inner))[0] for row in text.split("\n") if row.strip()]

    bags = _each(bag, attribute, cells, lines)
    sizes = [len(rows or ()) for rows in bags]
    if (kind or _orientation(attribute, set(sizes) - {0})) == "rows":
        series: list[list[Any]] = [[None] * len(bags) for _ in range(max(sizes, default=0))]
        for instance, rows in enumerate(bags):
            with on_line(lines[instance], attribute.name):
                for channel, row in enumerate(rows or ()):
                    series[channel][instance] = wpi.numbers(row)
        return [(f"{attribute.name}{n}", _objects(one)) for n, one in enumerate(series, start=1)]

    named = []
    for position, part in enumerate(inner):
        texts = [row[position] for rows in bags for row in rows or ()]
        values = pd.Series(_column(part, texts, np.repeat(lines, sizes).tolist(), "string"))
        parts = zip(bags, _split(part, values, np.cumsum(sizes)), strict=False)
        named.append((part.name, _objects([None if rows is None else one for rows, one in parts])))
    return named


def _split(part: Attribute, values: pd.Series, stops: Array) -> list[Any]:
    """Split values by instance, into sequences of numbers (dates in seconds) or label sets."""
    if part.type == "date":
        values = (values - pd.Timestamp(0, tz=values.dt.tz)).dt.total_seconds()
    elif part.type != "numeric":
        warn(f"The labels of {part.name} are read as a set for each instance, without their order.")
        labels = np.split(values.to_numpy(object, na_value=None), stops.astype(int))
        return [frozenset(some) - {None} for some in labels]
    return np.split(values.to_numpy(), stops.astype(int))


def _orientation(attribute: Attribute, sizes: set[int]) -> str:
    """Infer whether a relational attribute has its series in "rows" or in "columns".

    Weka puts a series in each column. The UEA archive uses numbered columns as time steps.
    """
    stems = {re.sub(r"\d+$", "#", part.name) + part.type for part in attribute.inner}
    numbered = len(attribute.inner) > 1 and len(stems) == 1 and stems.pop().endswith("#numeric")
    if not numbered or len(sizes) != 1:
        return "columns"
    if len(attribute.inner) > max(*sizes, 7):
        return "rows"
    return str(
        _raise_ambiguous(attribute, "a series in each row, or in each column", *RELATIONAL_KINDS)
    )
