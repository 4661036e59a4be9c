"""Parse numbers with decimal commas, thousands separators, censoring signs and codes."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from stes.io.tables.cells import DATE_LIKE
from stes.io.tables.columns import BLANKS, Column, clean, encode, extract, try_cast
from stes.io.tables.table import Table
from stes.model.time import as_number
from stes.runtime import Array, Bools, Floats, InputError, counted, listing, warn

NOT_DETECTED = r"(?i)bdl|<?(mdl|lod|loq|dl|rl)|nd|n\.d\.|not detected|non-?detect"
_TRACE = r"(?i)t|tr|trace"
_CODES = rf"{NOT_DETECTED}|m|eqp|ice|ssn|bkw|dis|mnt|rat|none|missing|aql|above limit|#.*|\*+|-+|\?"

_NUMBER = (
    r"^(?P<bound>[<>]=?)? *(?P<sign>[-+(])? *(?P<digits>[\d.,' ]*\d[.,]?)"
    r"(?P<exponent>[eE][-+]?\d+)?(?P<after>[-)])?(?P<footnote>[*#†]*)"
    r" *(?P<unit>[\pL%][^ ]*|°\pL?)?$"
)
_FINE = r"-?\d+[.,]\d{4,}"
_MARKED = r"\d ?(?:[bepr]{1,3}|[EPR])$"
"""Statistical offices mark a number as after a break, estimated, provisional or revised."""
_NUMERIC = re.compile(r"[-+−]?[\d.,' ]*\d([eE][-+]?\d+)?", re.ASCII)
_WITH_MARK = {
    ".": r"(\d*|[1-9]\d{0,2}([, ']\d{3})+)(\.\d*)?",
    ",": r"(\d*|[1-9]\d{0,2}([. ']\d{3})+)(,\d*)?",
}
_SIGNS = {"−": "-", "–": "-", "≤": "<=", "≥": ">=", "’": "'"}
_FEWEST_HUNDREDS = 5
_ROWS_SAMPLED = 1000
_COLUMNS_SAMPLED = 100


@dataclass(frozen=True)
class Numbers:
    """This holds parsed numbers. A censored value is NaN, bounded by `low` and `high`."""

    values: Array
    low: Floats | None = None
    high: Floats | None = None
    """The upper bound is NaN for a trace amount, until all the data has been read."""
    codes: Counter[str] = field(default_factory=Counter)
    """This counts each non-numeric text, such as "Ice", that was treated as missing."""
    unit: str = ""
    """This is the unit written after every number, such as the "mm" of "12 mm"."""


def read_numbers(table: Table, columns: Sequence[str]) -> Numbers | None:
    """Parse concatenated columns as numbers, or return None if they mostly hold labels."""
    cells = stacked(table, columns)
    if _is_number(cells.type):
        single = cells.type == pa.float32()
        return _finite(cells.cast(pa.float32() if single else pa.float64(), safe=False), table)
    mark = table.spelling.decimal or _mark_of(table)
    if mark == ".":
        plain = try_cast(cells, pa.float64())
        if plain is None:
            plain = try_cast(_without(cells, _blanks(table)), pa.float64())
        if plain is not None:
            return _finite(plain, table)
    return _parse(table, columns, cells, mark)


def numeric_column(table: Table, name: str) -> Floats:
    """Parse a column that must be numeric, such as latitude, with NaN for other cells."""
    numbers = read_numbers(table, [name])
    if numbers is None:
        raise InputError(
            f"The column {name} of {table.source} must hold numbers, "
            f"but has {listing(list(dict.fromkeys(table.sample(name))), 3)}."
        )
    report_codes(numbers.codes, f"{name} of {table.source}")
    return numbers.values.astype(np.float64, copy=False)


def infer_column(table: Table, name: str) -> pd.Series:
    """Infer a column's type: numbers or booleans if that is lossless, and otherwise text."""
    cells = table.cells[name]
    if not table.is_text(name):
        return cells.to_pandas()
    texts, sample = table.text(name), set(table.sample(name)).difference(_blanks(table))
    if sample and sample <= {"true", "false"}:
        flags = try_cast(cells, pa.bool_())
        return texts if flags is None else flags.to_pandas()
    # A leading zero or a long run of digits marks an id.
    is_numeric = all(map(_NUMERIC.fullmatch, sample))
    if not is_numeric or texts.str.match(r"0\d|\d{16}").any():
        return texts
    if (whole := try_cast(cells, pa.int64())) is not None:
        return whole.to_pandas()
    try:
        numbers = read_numbers(table, [name])
    except InputError:
        return texts
    is_plain = numbers and not numbers.codes and numbers.low is None
    return pd.Series(numbers.values) if numbers and is_plain else texts


def report_codes(codes: Counter[str], where: str) -> None:
    """Warn which non-numeric texts were treated as missing values, and how often."""
    if codes:
        counts = [f"{code!r} ({count:,})" for code, count in codes.most_common()]
        warn(f"In {where}, cells that are no number count as missing: {listing(counts)}.")


def stacked(table: Table, columns: Sequence[str]) -> pa.ChunkedArray:
    """Concatenate several columns into one array of a common type."""
    parts = table.cells.select(columns).columns
    types = {part.type for part in parts}
    if len(types) > 1:
        common = pa.float64() if all(map(_is_number, types)) else pa.string()
        parts = [part.cast(common, safe=False) for part in parts]
    return pa.chunked_array([chunk for part in parts for chunk in part.chunks], parts[0].type)


def _blanks(table: Table) -> list[str]:
    return [*BLANKS, *table.spelling.na_values]


def _is_number(kind: pa.DataType) -> bool:
    tests = (pa.types.is_floating, pa.types.is_integer, pa.types.is_decimal, pa.types.is_boolean)
    return any(test(kind) for test in tests)


def _without(cells: Column, blanks: Sequence[str]) -> Column:
    texts = cells.cast(pa.string())
    return pc.if_else(pc.is_in(texts, pa.array(blanks)), None, texts)


def _finite(cells: Column, table: Table) -> Numbers:
    values = without_declared(cells.to_numpy(zero_copy_only=False), table.spelling.na_values)
    infinite = np.isinf(values)
    if not infinite.any():
        return Numbers(values)
    return Numbers(np.where(infinite, np.nan, values), codes=Counter(inf=int(infinite.sum())))


def without_declared(values: Array, na_values: Sequence[str]) -> Array:
    """Replace the numeric `na_values` codes with NaN, comparing at the data's precision."""
    declared = [number for text in na_values if (number := as_number(text)) is not None]
    if not declared:
        return values
    return np.where(np.isin(values, np.array(declared, values.dtype)), np.nan, values)


def _readable(digits: pd.Series) -> dict[str, Bools]:
    return {mark: np.asarray(digits.str.fullmatch(form), bool) for mark, form in _WITH_MARK.items()}


def _marks_shown(readable: dict[str, Bools]) -> list[str]:
    """Return the decimal separators that at least one number unambiguously uses."""
    return [mark for mark, other in (".,", ",.") if (readable[mark] & ~readable[other]).any()]


def _marks_in(table: Table) -> list[str]:
    """Return the decimal separators unambiguously used in a table's first rows, or above them."""
    columns = table.cells.select(table.columns[:_COLUMNS_SAMPLED])[:_ROWS_SAMPLED].columns
    chunks = [chunk for cells in columns if cells.type == pa.string() for chunk in cells.chunks]
    above = [cell for record in table.above for cell in record if re.fullmatch(_FINE, cell)]
    texts = clean(pa.chunked_array([*chunks, pa.array(above, pa.string())], pa.string()))
    return _marks_shown(_readable(texts.str.lstrip("<>-−").str.rstrip("%")))


def _mark_of(table: Table) -> str | None:
    """Infer a table's decimal separator, or return None if it is ambiguous."""
    if table.separator == ",":
        return "."
    shown = _marks_in(table)
    if shown:
        return shown[0] if len(shown) == 1 else None
    return None if table.separator == ";" else "."


def _parse(table: Table, columns: Sequence[str], cells: Column, mark: str | None) -> Numbers | None:
    codes, texts = encode(cells, _blanks(table))
    counts = np.bincount(codes, minlength=len(texts))
    plain = texts
    if not texts.dropna().str.isascii().all():
        plain = texts.str.normalize("NFKC").str.translate(str.maketrans(_SIGNS))
    is_marked = plain.str.contains(_MARKED)
    if is_marked.any() and counts[is_marked].sum() < counts[plain.str.fullmatch(r"[-\d.,]+")].sum():
        plain = plain.mask(is_marked, plain.str.rstrip("beprEPR "))
    parts = extract(plain, _NUMBER)
    units = parts["unit"].dropna().unique()
    unit = units[0] if len(units) == 1 else ""
    balanced = (parts["sign"] == "(") == (parts["after"] == ")")
    if unit:  # 3-Mar-21 is no number of the unit Mar-21
        balanced &= (parts["after"] != "-") & ~texts.str.match(DATE_LIKE)
    digits = parts["digits"].where((parts["unit"] == unit) & balanced)

    readable = _readable(digits)
    is_number = readable["."] | readable[","]
    is_trace = np.asarray(texts.str.fullmatch(_TRACE), bool)
    is_code = texts.notna().to_numpy() & ~is_number & ~is_trace
    is_word = is_code & ~np.asarray(texts.str.fullmatch(_CODES), bool)
    if is_word.sum() > is_number.sum() and counts[is_word].sum() > counts[is_number].sum():
        return None

    ambiguous = readable["."] & readable[","] & np.asarray(digits.str.contains(r"[.,]\d"), bool)
    if ambiguous.any() and not table.spelling.decimal:
        mark = _resolve_decimal_mark(mark, readable, digits[ambiguous], table)
        if mark is None:
            column, row = divmod(int(np.argmax(ambiguous[codes])), len(table))
            raise InputError(
                f"{texts[codes[column * len(table) + row]]!r} in {columns[column]}, at "
                f"{table.at([row])}, may have a decimal mark or a thousands mark. "
                'Name the decimal mark: `decimal=","` or `decimal="."`.'
            )
    if marked := int(counts[is_number & (parts["footnote"] != "")].sum()):
        where = table.source if len(columns) > 1 else f"{columns[0]} of {table.source}"
        warn(f"In {where}, the footnote marks of {counted(marked, 'number')} are passed over.")
    by_comma = readable[","] & (~readable["."] | (mark == ","))
    values = _values(digits.where(is_number), by_comma, parts)
    values = without_declared(values, table.spelling.na_values)
    found = Counter(pd.Series(counts[is_code]).groupby(texts[is_code].array).sum().to_dict())
    low, high = _bounds(values, parts["bound"], is_trace)
    if np.isnan(low).all():
        return Numbers(values[codes], codes=found, unit=unit)
    values = np.where(np.isnan(low), values, np.nan)
    return Numbers(values[codes], low[codes], high[codes], found, unit)


def _resolve_decimal_mark(
    mark: str | None, readable: dict[str, Bools], ambiguous: pd.Series, table: Table
) -> str | None:
    """Choose the decimal separator for cells like 1,234, from their column or else the table."""
    shown = _marks_shown(readable)
    if shown:
        return shown[0] if len(shown) == 1 else None
    columns = (
        table.unique_texts(name).to_series()
        for name in table.columns[:_COLUMNS_SAMPLED]
        if table.is_text(name)
    )
    if mark == "." and ambiguous.str.contains(",").any():
        # A point was only presumed, which is too little to turn 1,234 into a thousand.
        shown = _marks_in(table)
        mark = shown[0] if len(shown) == 1 else None
    return mark or next(filter(None, map(_mark_of_counts, columns)), None)


def _mark_of_counts(texts: pd.Series) -> str | None:
    """Return the decimal separator that is not the thousands mark of counts like 870 and 1,076."""
    texts = texts.dropna()
    marks = set(texts[texts.str.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}")].str[-4])
    are_counts = texts.str.fullmatch(r"\d{1,3}([.,]\d{3})*|\D*").all()
    if are_counts and len(marks) == 1 and texts.str.fullmatch(r"\d{3}").sum() >= _FEWEST_HUNDREDS:
        return "." if marks == {","} else ","
    return None


def _values(digits: pd.Series, by_comma: Bools, parts: pd.DataFrame) -> Floats:
    with_point = digits.str.replace(".", "").str.replace(",", ".").where(by_comma, digits)
    spelled = with_point.str.replace(r"[, ']", "", regex=True) + parts["exponent"]
    sizes = pa.array(spelled).cast(pa.float64()).to_numpy(zero_copy_only=False)
    negative = parts["sign"].isin(["-", "("]) | (parts["after"] == "-")
    return np.asarray(np.where(negative, -sizes, sizes))


def _bounds(values: Floats, bound: pd.Series, is_trace: Bools) -> tuple[Floats, Floats]:
    """Return the open interval of each censored value. That of "<=5" ends just above 5."""
    known = ~np.isnan(values)
    below, up_to, above, from_ = (
        (bound == sign).to_numpy() & known for sign in ("<", "<=", ">", ">=")
    )
    low = np.select(
        [below | up_to, above, from_, is_trace],
        [-np.inf, values, np.nextafter(values, -np.inf), 0.0],
        np.nan,
    )
    high = np.select(
        [above | from_, below, up_to], [np.inf, values, np.nextafter(values, np.inf)], np.nan
    )
    return low, high
