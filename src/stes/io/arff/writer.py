"""Write a DataFrame with one row per instance as an ARFF file."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from stes.io.arff import wpi
from stes.io.arff.header import KIND_COMMENT
from stes.io.arff.tokens import quote
from stes.runtime import InputError, PathLike, atomic


def write_arff(frame: pd.DataFrame, path: PathLike, *, relation: str | None = None) -> None:
    """Write a DataFrame as an ARFF file that `read_arff` reads back unchanged.

    Sequences, events, sets and dates are stored in string attributes, which every ARFF reader
    accepts, each under a comment that declares what it holds.

    Parameters
    ----------
    frame
        A table with one row per instance, as `read_arff` or `to_arff_frame` returns.
    path
        The file to create or overwrite.
    relation
        The name on the `@relation` line. The default is `frame.attrs["relation"]`, or "stes".

    Returns
    -------
    None.
    """
    if not len(frame.columns) or not frame.columns.astype(str).is_unique:
        raise InputError("ARFF needs at least one column, and a different name for each.")
    lines = [f"@relation {quote(relation or frame.attrs.get('relation') or 'stes')}", ""]
    columns, omitted = [], []
    for name, column in frame.items():
        kind = column_kind(column)
        declared, zero = "string", None
        if kind == "numeric":
            declared, zero = kind, "0"
        elif kind == "nominal":
            values = [quote(str(value)) for value in column.astype("category").cat.categories]
            declared, zero = f"{{{','.join(values)}}}", next(iter(values), None)
        else:
            lines.append(KIND_COMMENT + kind)
        lines.append(f"@attribute {quote(str(name))} {declared}")
        columns.append(_format_column(column, kind))
        omitted.append(zero)
    lines += ["", "@data"]
    is_sparse = frame.attrs.get("sparse")
    for row in zip(*columns, strict=True):
        if is_sparse:
            given = (f"{index} {cell}" for index, cell in enumerate(row) if cell != omitted[index])
            lines.append(f"{{{','.join(given)}}}")
        else:
            lines.append(",".join(row))
    with atomic(path) as scratch:
        scratch.write_text("\n".join(lines) + "\n", encoding="utf-8")


def column_kind(column: pd.Series) -> str:
    """Classify a column as numeric, nominal, date, sequence, events, set or string."""
    if isinstance(column.dtype, pd.CategoricalDtype) or column.dtype.kind == "b":
        return "nominal"
    if column.dtype.kind in "iufM":
        return "date" if column.dtype.kind == "M" else "numeric"
    cells = [cell for cell in column.dropna() if not isinstance(cell, str)]
    if cells and all(isinstance(cell, set | frozenset) for cell in cells):
        return "set"
    if not cells or not all(isinstance(cell, np.ndarray | tuple | list) for cell in cells):
        return "string"
    paired = any(np.ndim(cell) == 2 for cell in cells) or all(
        isinstance(cell, tuple) and not cell for cell in cells
    )
    return "events" if paired else "sequence"


def _format_column(column: pd.Series, kind: str) -> list[str]:
    known = column.notna().to_numpy()
    cells = _plain(column[known].to_numpy()) if kind == "numeric" else column[known].array
    texts = np.full(len(column), "?", object)
    texts[known] = list(map(_FORMATTERS[kind], cells))
    return list(texts)


def _plain(values: Any) -> Any:
    """Convert a float64 or int64 array to Python numbers, which format faster.

    Other arrays are left alone, since a float32 would gain spurious digits.
    """
    is_exact = isinstance(values, np.ndarray) and values.dtype in (np.float64, np.int64)
    return values.tolist() if is_exact else values


def _sequence(values: Any) -> str:
    return ":".join(map(wpi.format_number, _plain(values)))


def _set(members: Any) -> str:
    for member in members:
        if wpi.members(f"{{{member}}}") != {member}:
            raise InputError(
                f"A set in ARFF cannot hold {member!r}: a member has no ^ and no space around it."
            )
    return quote(f"{{{'^'.join(members)}}}")


_FORMATTERS: dict[str, Callable[[Any], str]] = {
    "numeric": wpi.format_number,
    "nominal": lambda value: quote(str(value)),
    "string": lambda text: quote(str(text)),
    "date": lambda date: date.isoformat(),
    "sequence": lambda values: quote(_sequence(values)),
    "events": lambda events: _set([_sequence(event) for event in events]),
    "set": lambda members: _set(sorted(map(str, members))),
}
