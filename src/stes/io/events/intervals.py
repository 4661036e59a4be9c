"""Read the two text formats in which interval-mining benchmarks are published."""

import io
import re
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from stes.io import paths
from stes.io.tables.columns import may_hold
from stes.model.table import event_table
from stes.runtime import InputError, PathLike

_FIELDS = ["case", "type", "start", "end"]
_KARMALEGO = "starttoncepts"
_NUMBER = r"[-+]?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?"
_MARKS = ',;"'
_DELIMITERS = rf"\s\v\x1c-\x1f\x85\pZ{_MARKS}"
_WORD, _BREAK, _EDGE = f"[^{_DELIMITERS}]+", f"[{_DELIMITERS}]", rf"[\t{_MARKS}]"
_PHRASE = rf"{_EDGE}{_WORD}[^\t{_MARKS}]*{_EDGE}"
"""This matches a type with spaces, which must be set off by tabs, punctuation or quotes."""
_TYPE = f"{_BREAK}*({_BREAK}{_WORD}{_BREAK}|{_PHRASE}){_BREAK}*"
_ROW = f'^"?{_WORD}{_TYPE}{_NUMBER}{_BREAK}+{_NUMBER}"?$'
_TRIPLE = re.compile(rf"\s*({_NUMBER})\s*,\s*({_NUMBER})\s*,\s*([^,\s]+)\s*(?:,.*)?")


def read_intervals(
    path: PathLike,
    *,
    classes: PathLike | None = None,
    encoding: str = "utf-8-sig",
    skip_invalid: bool = False,
) -> pd.DataFrame:
    """Read an interval-mining benchmark file as an event table.

    Parameters
    ----------
    path
        A file with no header and the columns case, type, start and end; or one in KarmaLego's
        format, where a line with a case's id is followed by a line of `start,end,type;` triples.
    classes
        A file with one class label per line, for the cases in order. Each label becomes an item
        such as `class=3`.
    encoding
        The text encoding of both files.
    skip_invalid
        Whether to drop invalid intervals, such as an end before its start, rather than fail.

    Returns
    -------
    An event table with the columns `case`, `type`, `start` and `end`.
    """
    lines = _lines(Path(path), encoding)
    if lines.empty:
        raise InputError(f"{path} is empty.")
    karmalego = lines.iloc[0].lower() == _KARMALEGO
    rows = (_karmalego_table if karmalego else _plain_table)(Path(path), lines)
    table = rows.assign(case=_cases(rows["case"]), type=_labels(rows["type"]))
    table = event_table(table, skip_invalid=skip_invalid)
    if classes is not None:
        table = pd.concat([table, _class_items(Path(classes), encoding, table["case"])])
    return table.reset_index(drop=True)


def holds_intervals(path: Path) -> bool:
    """Detect from its first line whether a file is an interval-mining benchmark.

    Parameters
    ----------
    path
        The file to examine.

    Returns
    -------
    True if the file begins in one of the two formats that `read_intervals` reads.
    """
    if paths.suffix(path) not in (".txt", ".csv", ".tsv", ".dat", "") or not path.is_file():
        return False
    with paths.reading(path):
        if paths.is_shapefile(path):
            return False
        with paths.unpacked(path) as stream:
            first = stream.read(4096).decode("utf-8-sig", "replace").strip()
    first = first.partition("\n")[0].strip()
    # A table of numbers has four columns too, but it begins with a name or a date.
    is_row = re.match(r'"?\d+(?![-/.\d])', first) and pc.match_substring_regex(first, _ROW).as_py()
    return bool(is_row) or first.lower() == _KARMALEGO


def _lines(path: Path, encoding: str) -> pd.Series:
    """Return the non-blank lines of a file, indexed by line number."""
    with paths.reading(path, LookupError):
        text = io.TextIOWrapper(paths.opener(path)(), encoding).read()
    split = pc.split_pattern(pa.array([text], pa.large_string()), "\n").flatten()
    numbers = pd.RangeIndex(1, len(split) + 1, name="line")
    lines = pd.Series(pc.utf8_trim(split, " \t,;"), numbers, "str")
    return lines[lines != ""]


def _plain_table(path: Path, lines: pd.Series) -> pd.DataFrame:
    texts = pa.array(lines)
    if (wrong := pc.index(pc.match_substring_regex(texts, _ROW), False).as_py()) >= 0:
        raise InputError(
            f"{path}, line {lines.index[wrong]}: expected a case, type, start and end, "
            f"not {lines.iloc[wrong][:40]!r}."
        )
    # Splitting is many times faster than taking the groups of the pattern.
    for mark in _MARKS:
        texts = pc.replace_substring(texts, mark, " ") if may_hold(texts, mark) else texts
    ends = pc.utf8_split_whitespace(pc.utf8_trim_whitespace(texts), max_splits=2, reverse=True)
    labels = pc.utf8_split_whitespace(pc.list_element(ends, 0), max_splits=1)
    columns = [pc.list_element(labels, place) for place in (0, 1)]
    columns += [pc.list_element(ends, place).cast(pa.float64()) for place in (1, 2)]
    return pa.table(columns, _FIELDS).to_pandas().set_axis(lines.index)


def _karmalego_table(path: Path, lines: pd.Series) -> pd.DataFrame:
    table = pd.DataFrame(_karmalego_rows(path, lines), columns=["line", *_FIELDS])
    return table.set_index("line").astype(
        {"case": "str", "type": "str", "start": float, "end": float}
    )


def _karmalego_rows(path: Path, lines: pd.Series) -> Iterator[tuple[int | str | None, ...]]:
    case = None
    for number, line in lines.iloc[1:].items():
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


def _labels(texts: pd.Series) -> pd.Series:
    """Strip the ".0" from integer labels that were written as floats, such as "3.0"."""
    if not may_hold(pa.array(texts), "."):
        return texts
    return texts.str.replace(r"^(\d+)\.0+$", r"\1", regex=True)


def _cases(texts: pd.Series) -> pd.Series:
    """Convert case ids to integers if that is lossless, and otherwise keep them as text."""
    codes, distinct = pd.factorize(texts)
    cases = _labels(pd.Series(distinct))
    if cases.str.fullmatch("0|[1-9][0-9]{0,17}").all():
        cases = cases.astype(int)
    return cases.take(codes).set_axis(texts.index)


def _class_items(path: Path, encoding: str, cases: pd.Series) -> pd.DataFrame:
    labels = _lines(path, encoding)
    distinct = (cases.sort_values() if cases.dtype.kind == "i" else cases).unique()
    if len(labels) != len(distinct):
        raise InputError(f"{path} has {len(labels):,} labels for {len(distinct):,} cases.")
    return pd.DataFrame({"case": distinct, "type": [f"class={label}" for label in labels]})
