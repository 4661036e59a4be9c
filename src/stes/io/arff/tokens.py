"""Split ARFF data rows into values, and quote and unquote those values.

No library serves: liac-arff and SciPy each reject some attribute types, and both reject WPI's
unquoted sets.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from stes.runtime import InputError

QUOTED = r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+\""""

Row = list[str | None]
"""A row lists the values of one instance as text, with None for a missing value."""

_FIELD = re.compile(rf"""\s*+({QUOTED}|[^,%'"][^,%]*+|)\s*+(,|%.*|$)""")
_WORD = re.compile(rf"""{QUOTED}|%.*|[^\s,%]+""")
_SPARSE_ROW = re.compile(
    rf"""\{{((?:{QUOTED}|[^}}'"])*+)\}}\s*(?:,?\s*(\{{[^}}]*\}}))?\s*(?:%.*)?"""
)
_WEIGHT = re.compile(r"\{\s*[\d.eE+-]+\s*\}")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_ESCAPING = str.maketrans(
    {
        **{char: f"\\{letter}" for letter, char in _ESCAPES.items()},
        **{c: f"\\{c}" for c in "\\'\"%"},
    }
)


class Malformed(InputError):
    """This error reports invalid ARFF syntax, before the line number has been attached."""

    def at(self, line: int, attribute: str | None = None) -> InputError:
        """Return this error with the line number and attribute name prefixed to it."""
        place = f"line {line}" + (f", attribute {attribute}" if attribute else "")
        return InputError(f"{place}: {self}")


@contextmanager
def on_line(line: int, attribute: str | None = None) -> Iterator[None]:
    """Add the line number and attribute name to any ARFF syntax error raised in the block."""
    try:
        yield
    except Malformed as fault:
        raise fault.at(line, attribute) from None


def quote(text: str) -> str:
    """Quote and escape a value for an ARFF file, if its characters require that.

    >>> print(quote("rain, heavy"), quote("fog"), quote("?"))
    'rain, heavy' fog '?'
    """
    return text if re.fullmatch(r"[\w.:+-]+", text) else f"'{text.translate(_ESCAPING)}'"


def unquote(token: str) -> str:
    """Remove the quotes and backslash escapes from an ARFF token."""
    if not token.startswith(("'", '"')):
        return token
    if not re.fullmatch(QUOTED, token):
        raise Malformed(f"a quote is not closed in {token[:40]}")
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1])


def fields(text: str) -> list[str]:
    """Split a line into comma-separated tokens, ignoring any trailing comment."""
    if not (_has_quotes(text) or "%" in text):
        return list(map(str.strip, text.split(",")))
    tokens, position = [], 0
    while match := _FIELD.match(text, position):
        tokens.append(match[1].strip())
        if match[2] != ",":
            return tokens
        position = match.end()
    return words(text)


def words(text: str) -> list[str]:
    """Split a line into tokens at commas or spaces, as Weka itself does."""
    return [word for word in _WORD.findall(text) if not word.startswith("%")]


def dense_row(text: str, width: int) -> tuple[Row, bool]:
    """Parse a dense data row, returning its values and whether it has an instance weight."""
    by_comma = fields(text)
    for tokens in (by_comma, words(text)) if len(by_comma) != width else (by_comma,):
        weighted = len(tokens) == width + 1 and bool(_WEIGHT.fullmatch(tokens[-1]))
        if len(tokens) - weighted == width:
            return _values(tokens[:width], text), weighted
    raise Malformed(f"there are {len(by_comma)} values, but the header declares {width}.")


def sparse_row(text: str, omitted: Row) -> tuple[Row, bool]:
    """Parse a row such as `{1 X, 3 Y}`, returning all values and whether it has a weight."""
    match = _SPARSE_ROW.fullmatch(text)
    tokens = words(match[1]) if match else []
    if match is None or len(tokens) % 2:
        raise Malformed("a sparse row must be pairs of an index and a value, as in {1 X, 3 Y}.")
    row, given = omitted.copy(), set()
    for index, value in zip(tokens[::2], _values(tokens[1::2], text), strict=True):
        if not re.fullmatch("[0-9]{1,9}", index) or int(index) >= len(row) or int(index) in given:
            raise Malformed(f"the index {index[:40]} is repeated, or not from 0 to {len(row) - 1}.")
        given.add(int(index))
        row[int(index)] = value
    return row, match[2] is not None


def _has_quotes(text: str) -> bool:
    return "'" in text or '"' in text


def _values(tokens: list[str], line: str) -> Row:
    values = [None if token in {"?", ""} else token for token in tokens]
    return [value and unquote(value) for value in values] if _has_quotes(line) else values
