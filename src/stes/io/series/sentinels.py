"""Mask sentinel values: missing-value codes such as -9999, which no option declares."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from stes.model import far, nines, set_aside
from stes.runtime import Array, listing, warn

_KEEP = "If it is a real value, give `keep_sentinels=True`."
_SAYS_MISSING = re.compile(
    r"(?i)missing|no[ _]?data|fill[ _]?value|fehlwert|fehlend|manquant|faltante|sin dato|ontbrek"
)
_CODE = re.compile(r"(?<![\w.,)-])(-\d+(?:\.\d+)?|9{2,}(?:\.\d+)?)(?![\w%-]|\.\d)")


def stated_codes(lines: Sequence[str]) -> list[float]:
    """Return the missing-value codes that the lines above a table's header state.

    >>> stated_codes(["Base period: 1901-2000", "Missing data are -1 for Kp and 99.9 for Ap."])
    [-1.0, 99.9]
    """
    said = filter(_SAYS_MISSING.search, lines)
    return sorted({float(code) for line in said for code in _CODE.findall(line)})


def without_stated(values: Array, name: str, codes: Collection[float]) -> Array:
    """Replace a file's own codes with NaN, but for those amid the values, as -1 °C may be."""
    known = values[~np.isnan(values) & ~np.isin(values, list(codes))]
    low, high = known.min(initial=np.inf), known.max(initial=-np.inf)
    found = [code for code in sorted(codes) if not low < code < high and (values == code).any()]
    if found:
        listed = listing([f"{code:g}" for code in found])
        warn(f"In {name}, {listed} is taken as missing, as the file says above its header. {_KEEP}")
    return np.where(np.isin(values, found), np.nan, values) if found else values


def without_sentinels(values: Array, name: str, *, is_whole: bool = False) -> Array:
    """Replace common missing-value codes with NaN if they lie far outside the other values.

    Short runs of nines, such as 99.0, are judged only in a whole record, not in a chunk of one.

    >>> without_sentinels(np.array([-999.0, -650.0, 4.0]), "depth")
    array([-999., -650.,    4.])
    """
    codes = far(*set_aside(values))
    if len(codes):
        values = np.where(np.isin(values, codes), np.nan, values)
    if is_whole and len(runs := nines(values)):
        codes, values = np.append(codes, runs), np.where(np.isin(values, runs), np.nan, values)
    if not len(codes):
        return values
    found = listing([f"{code:g}" for code in codes])
    warn(f"In {name}, {found} lies far outside the other values, and is taken as missing. {_KEEP}")
    return values


def kept_sentinels(kept: bool) -> dict[str, int]:
    """Return the Dataset attribute that tells `detect` to treat codes like -9999 as data."""
    return {"keep_sentinels": 1} if kept else {}
