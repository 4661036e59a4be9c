"""The two layouts in which interval benchmarks are published."""

import io
import re
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from stes.io import paths
from stes.model.errors import InputError
from stes.model.files import PathLike
from stes.model.table import event_table

Interval = tuple[int, str, str | None, str | None, str | None]
"""A line's number, and a case, type, start and end."""

_KARMALEGO = "starttoncepts"
_NUMBER = r"[-+]?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?"
_WORD, _BREAK = r'[^\s,;"]+', r'[\s,;"]+'
_PHRASE = r'(?<=[\t,;"])[^\s,;"][^\t,;"]*+'
"""A type may hold spaces where something else parts it from its neighbours."""
_ROW = re.compile(
    rf'"?({_WORD}){_BREAK}({_WORD}|{_PHRASE}){_BREAK}({_NUMBER}){_BREAK}({_NUMBER})"?'
)
_TRIPLE = re.compile(rf"\s*({_NUMBER})\s*,\s*({_NUMBER})\s*,\s*([^,\s]+)\s*(?:,.*)?")


def read_intervals(
    path: PathLike,
    *,
    classes: PathLike | None = None,
    encoding: str = "utf-8-sig",
    skip_invalid: bool = False,
) -> pd.DataFrame:
    """Read an interval benchmark as an event table with `case`, `type`, `start` and `end`.

    The file has no header and the columns case, type, start and end; or it has KarmaLego's layout,
    a line with a case's id and then one of `start,end,type;` triples. `classes` is a file with a
    label on each line, for the cases in order; each becomes an item such as `class=3`.
    `encoding` is that of both files, and `skip_invalid` leaves out impossible intervals.
    """
    lines = _lines(Path(path), encoding)
    if not lines:
        raise InputError(f"{path} is empty.")
    karmalego = lines[0][1].lower() == _KARMALEGO
    rows = (_karmalego_rows if karmalego else _plain_rows)(Path(path), lines)
    table = pd.DataFrame(rows, columns=["line", "case", "type", "start", "end"]).set_index("line")
    # A program that writes every column as floats makes 3.0 of the label 3.
    table[["case", "type"]] = table[["case", "type"]].replace(r"^(\d+)\.0+$", r"\1", regex=True)
    if table["case"].str.fullmatch("0|[1-9][0-9]{0,17}").all():
        table["case"] = table["case"].astype(int)
    table = event_table(table.astype({"start": float, "end": float}), skip_invalid=skip_invalid)
    if classes is not None:
        table = pd.concat([table, _class_items(Path(classes), encoding, table["case"])])
    return table.reset_index(drop=True)


def holds_intervals(path: Path) -> bool:
    """Whether a file begins as one of the two layouts does."""
    if paths.suffix(path) not in (".txt", ".csv", ".tsv", ".dat", "") or not path.is_file():
        return False
    with paths.reading(path):
        first = paths.opener(path)().read(4096).decode("utf-8-sig", "replace").strip()
    first = first.partition("\n")[0].strip()
    # A wide table's header may be numbers too, but it begins with the name of its time column.
    return first.lower() == _KARMALEGO or bool(
        first.lstrip('"')[:1].isdigit() and _ROW.fullmatch(first)
    )


def _lines(path: Path, encoding: str) -> list[tuple[int, str]]:
    """The lines that are not blank, with their numbers."""
    with paths.reading(path, LookupError):
        lines = [line.strip(" \t\n,;") for line in io.TextIOWrapper(paths.opener(path)(), encoding)]
    return [(number, line) for number, line in enumerate(lines, start=1) if line]


def _plain_rows(path: Path, lines: list[tuple[int, str]]) -> Iterator[Interval]:
    for number, line in lines:
        row = _ROW.fullmatch(line)
        if row is None:
            raise InputError(
                f"{path}, line {number}: expected a case, type, start and end, not {line[:40]!r}."
            )
        yield number, row[1], row[2], row[3], row[4]


def _karmalego_rows(path: Path, lines: list[tuple[int, str]]) -> Iterator[Interval]:
    case = None
    for number, line in lines[1:]:
        if line.lower().startswith("numberofentities"):
            continue
        if line.count(",") < 2 and ";" not in line:
            case = line.partition(",")[0].strip()
            yield number, case, None, None, None
            continue
        for text in line.split(";"):
            triple = _TRIPLE.fullmatch(text)
            if triple is None or case is None:
                expected = "a case's id" if case is None else "start,end,type"
                raise InputError(f"{path}, line {number}: expected {expected}, not {text[:40]!r}.")
            yield number, case, triple[3], triple[1], triple[2]


def _class_items(path: Path, encoding: str, cases: pd.Series) -> pd.DataFrame:
    labels = [label for _, label in _lines(path, encoding)]
    distinct = (cases.sort_values() if cases.dtype.kind == "i" else cases).unique()
    if len(labels) != len(distinct):
        raise InputError(f"{path} has {len(labels):,} labels for {len(distinct):,} cases.")
    return pd.DataFrame({"case": distinct, "type": [f"class={label}" for label in labels]})
