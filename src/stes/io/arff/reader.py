"""Read an ARFF file as a DataFrame with one row per instance."""

import io
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

import pandas as pd

from stes.io import paths
from stes.io.arff import tokens
from stes.io.arff.columns import RELATIONAL_KINDS, STRING_KINDS, columns
from stes.io.arff.header import Attribute, read_header
from stes.io.arff.tokens import Malformed, Row
from stes.model import checks
from stes.runtime import InputError, PathLike, counted, fits_in_memory, listing, warn


def read_arff(
    path: PathLike, *, kinds: Mapping[str, str] | None = None, encoding: str = "utf-8-sig"
) -> pd.DataFrame:
    """Read a Weka or WPI ARFF file as a DataFrame with one row per instance.

    Pass the result to `arff_events` to get an event table for mining.

    Parameters
    ----------
    path
        The ARFF file, which may be compressed.
    kinds
        For each string attribute named, what it holds: "sequence", "events", "set", "string" or
        "date". For a relational attribute, whether its series are in "rows" or "columns". It is
        needed only where the file is ambiguous, and an error message then says so.
    encoding
        The file's text encoding.

    Returns
    -------
    A DataFrame in which numbers, nominal values, strings and dates are ordinary columns. The cells
    of a time sequence are arrays, those of an event attribute are tuples of (begin, end), and those
    of a set are frozensets. A relational attribute gives a sequence column for each of its series.
    """
    file = Path(path)
    with paths.reading(file, LookupError):
        text = io.TextIOWrapper(paths.opener(file)(), encoding).read()
    lines = enumerate((line.strip() for line in text.split("\n")), start=1)
    try:
        return _frame(((number, line) for number, line in lines if line), kinds or {})
    except InputError as fault:
        raise type(fault)(f"{file}, {fault}") from None


def _frame(lines: Iterator[tuple[int, str]], kinds: Mapping[str, str]) -> pd.DataFrame:
    relation, attributes = read_header(lines)
    kinds = _checked(kinds, attributes)
    data = {number: line for number, line in lines if not line.startswith("%")}
    fits_in_memory(
        32 * len(data) * len(attributes),
        f"{len(data):,} instances of {len(attributes):,} attributes",
        "Keep fewer attributes.",
    )
    rows, sparse = _rows(data, attributes)
    named, numbers = {}, list(data)
    for position, attribute in enumerate(attributes):
        cells = [row[position] for row in rows]
        for name, column in columns(attribute, cells, numbers, kinds.get(attribute.name)):
            if name in named:
                raise InputError(f"line {attribute.line}: the name {name} is taken.")
            named[name] = column
    frame = pd.DataFrame(named, pd.RangeIndex(len(rows)))
    frame.attrs = {"relation": relation, "sparse": sparse}
    return frame


def _checked(kinds: Mapping[str, str], attributes: list[Attribute]) -> dict[str, str]:
    choices = {"string": STRING_KINDS, "relational": RELATIONAL_KINDS}
    open_to = {each.name: choices[each.type] for each in attributes if each.type in choices}
    if unknown := kinds.keys() - open_to.keys():
        raise InputError(
            f"`kinds=` names {listing(unknown)}, but its string and relational attributes are: "
            f"{listing(open_to, 20) or 'none'}."
        )
    return {name: checks.choice("kinds", kind, open_to[name]) for name, kind in kinds.items()}


def _rows(data: dict[int, str], attributes: list[Attribute]) -> tuple[list[Row], bool]:
    """Return the values of each instance, and whether any row used the sparse format."""
    omitted = [_omitted(attribute) for attribute in attributes]
    rows, sparse, weights = [], False, 0
    for number, line in data.items():
        try:
            if _is_sparse(line, attributes):
                row, weighted = tokens.sparse_row(line, omitted)
                sparse = True
            else:
                row, weighted = tokens.dense_row(line, len(attributes))
        except Malformed as fault:
            raise fault.at(number) from None
        rows.append(row)
        weights += weighted
    if weights:
        warn(f"The weights of {counted(weights, 'instance')} are ignored: each counts once.")
    return rows, sparse


def _omitted(attribute: Attribute) -> str | None:
    """Return the value that a sparse row implies by omission: 0, or the first nominal value."""
    if attribute.type == "nominal":
        return next(iter(attribute.values), None)
    return "0" if attribute.type == "numeric" else None


def _is_sparse(line: str, attributes: list[Attribute]) -> bool:
    """Return whether a row is sparse: it starts with a brace that opens no unquoted set."""
    if attributes[0].type != "string":
        return line.startswith("{")
    alone = line == "{}" and len(attributes) > 1
    return alone or bool(re.match(r"""\{\s*+\d++\s++(?:['"]|[^^}]*+\}\s*$)""", line))
