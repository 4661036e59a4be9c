"""Tell what a cell looks like, before it is parsed: a date, a number, a shape or a unit."""

import re

MONTH_STEMS = {
    "jan": "j[aä]n|ene|gen|ian|tammi|oca|янв",
    "feb": "f[eé][bv]|helmi|şub|фев",
    "mar": "m[aä]r(?!ras)|mrz|mrt|maa|мар",
    "apr": "a[pbv]r|huhti|nis|апр",
    "may": "ma[yigj]|mei|touko|ма[йя]",
    "jun": "jui?n|giu|iun|kesä|haz|июн",
    "jul": "jui?l|lug|iul|heinä|tem|июл",
    "aug": "aug|ag[ou]|ao[uû]|elo|ağu|авг",
    "sep": "se[pt]|syys|eyl|сен",
    "oct": "o[ckut]t|loka|eki|окт",
    "nov": "no[vi]|marras|kas|ноя",
    "dec": "d[eéi][czs]|joulu|ara|дек",
}  # fmt: skip
"""This is how each month's name begins, in the languages that are understood."""

_MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[A-Za-z]*"
_ANY_MONTH = rf"(?i:{'|'.join(MONTH_STEMS.values())})[^-/. \d]*"
_SPELLED_OUT = rf"\d\d?[-/. ]+(de )?{_ANY_MONTH}[-/. ]+(de )?\d\d"
_BEFORE_DATE = r"(?:'|\d\d?:\d\d(?::\d\d)? )?"
MONTH_AND_YEAR = r"(0[1-9]|1[0-2])[-/.](19|20)\d\d$"
DATE_LIKE = (
    rf"{_BEFORE_DATE}\d{{1,4}}([-/.]|[.年년] ?)\d\d?([-/.]|[.月월] ?)\d{{1,4}}(?!\d)"
    rf"|\d{{4}}([-/]|-?[WM])\d\d$|\d{{4}}[- ]?Q[1-4]$|\d{{4}}[年년] ?\d\d?[月월]$"
    rf"|\d{{4}}[- ]{_MONTH}|\d{{4}}[-/ ]{_ANY_MONTH}$|{_ANY_MONTH}[-/ ]\d{{4}}$"
    rf"|(\w+,? )?(\d+[-/. ]*)?{_MONTH}[-/., ]*\d\d?|{_SPELLED_OUT}"
    f"|{MONTH_AND_YEAR}"
)
COMPACT_DATE = r"(1[789]|2[01])\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])([:T]?\d\d){0,3}$"
RECENT_YEAR = r"(1[5-9]|2[01])\d\d(\.0)?$"
_YEAR, _NUMBER = r"(?P<year>(?:1[6-9]|2[01])\d\d)", r"(?P<number>\d\d?)"
_BETWEEN = r"[\W_]*(?:[QT]|[Qq]uart[a-z]*|[Tt]rim[a-z]*)?[\W_]+"  # any other word may be a month
YEAR_AND_NUMBER = rf"^\D*{_YEAR}\D*{_NUMBER}\D*$", rf"^\D*{_NUMBER}{_BETWEEN}{_YEAR}\D*$"
"""These match a week, month or quarter of a year, with the year first and with it last."""
SEASON = r"\d{4}[-/–]\d\d(\d\d)?$"
PERIOD = r"(1[5-9]|2[01])\d\d(0[1-9]|1[0-2]|[年년])?$"
"""This matches a year, or a year and month, at the head of a column."""
WKT = r"(?i)(SRID=\d+;)?(MULTI)?(POINT|POLYGON|LINESTRING|GEOMETRYCOLLECTION)\s*[ZM]*\s*(\(|EMPTY)"
UNNAMED = re.compile(r"column \d+|Unnamed: \d+")

FULL_DATE = re.compile(r"\d{1,4}([-/.])\d{1,2}\1\d{1,4}($|[T ])|\d\d?[- ][A-Za-z]{3}[- ]\d\d")
NUMBER = re.compile(r"[-+−<>(]?[\d.,: ]*\d[\d.,: ]*([eE][-+]?\d+)?[-)]?")
UNIT = re.compile(
    r"(?i)mm|cm|km|in|inch(es)?|ft|feet|cfs|cms|%|[hk]pa|mb|deg ?[cf]|pp[mbt]|kn?ots?|mph|ntu"
    r"|(?-i:m|C|F|K)|[°º℃].*|\S{1,5}/\S{1,7}"
    r"|\w*met(er|re)s|cumecs|celsius|fahrenheit|metric|imperial"
)
_VALUE = re.compile(rf"(?:{NUMBER.pattern})$|{DATE_LIKE}")
_SHAPE = re.compile(WKT)


def is_value(cell: str) -> bool:
    """Return whether a cell looks like a number, a date or a shape, rather than a name."""
    cell = cell.strip()
    return bool(_VALUE.match(cell) or _SHAPE.match(cell))
