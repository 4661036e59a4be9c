"""Prevent CSV formula injection by escaping text that a spreadsheet would execute."""

import pyarrow as pa
import pyarrow.compute as pc

from stes.io.tables.columns import may_hold

_FORMULA = r"'*[=+\-@\t\r]"
_NUMBER = r"^[-+](\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"


def escape_formulas(texts: pa.Array) -> pa.Array:
    """Prefix an apostrophe to each text that a spreadsheet would run as a formula.

    >>> escape_formulas(pa.array(["=1+1", "-5", "rain"])).to_pylist()
    ["'=1+1", '-5', 'rain']
    """
    risky = pc.match_substring_regex(texts, f"^{_FORMULA}")
    if not pc.any(risky).as_py():
        return texts
    risky = pc.and_not(risky, pc.match_substring_regex(texts, _NUMBER))
    return pc.if_else(risky, pc.utf8_replace_slice(texts, 0, 0, "'"), texts)


def unescape_formulas(texts: pa.Array) -> pa.Array:
    """Remove the apostrophe that was put before formula-like text when it was written."""
    if not may_hold(texts, "'"):
        return texts
    return pc.replace_substring_regex(texts, f"^'({_FORMULA})", r"\1")
