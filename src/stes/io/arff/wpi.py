"""Parse the WPI (Worcester Polytechnic Institute) notation inside ARFF strings.

It writes time sequences as `3:5:4.5`, events as `{3:8^13:18}` and sets as `{a^b}`.
"""

import math
import re
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from stes.io.arff.tokens import Malformed
from stes.runtime import Floats

Events = tuple[tuple[float, float], ...]

_NUMBER = r"\s*(?:[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?|\?|NaN|nan)\s*"
_EVENT = re.compile(f"{_NUMBER}:{_NUMBER}")
_SEQUENCE = f"{_NUMBER}(?::{_NUMBER})+"


def number(text: str | None) -> float:
    """Parse a number, returning NaN for the missing-value code `?`."""
    try:
        return np.nan if text is None or text.strip() == "?" else float(text)
    except ValueError:
        raise Malformed(f"{str(text)[:40]!r} is no number.") from None


def numbers(texts: Sequence[str | None]) -> Floats:
    """Parse texts into a float array, with NaN for the missing-value code `?`."""
    try:
        return np.array(texts, np.float64)
    except ValueError:
        return np.array(list(map(number, texts)), np.float64)


def format_number(value: float) -> str:
    """Format a number as the shortest text that parses back to it, or `?` for NaN."""
    return "?" if math.isnan(value) else str(value).removesuffix(".0")


def sequence(text: str) -> Floats:
    """Parse a colon-separated time sequence, such as `3:5:4.5`, into an array."""
    return numbers(text.split(":") if text else [])


def members(text: str) -> frozenset[str]:
    """Parse a set such as `{a^b}` into its members. The braces are optional."""
    inside = text.strip()
    inside = inside[1:-1] if inside.startswith("{") and inside.endswith("}") else inside
    return frozenset(member.strip() for member in inside.split("^")) - {""}


def events(text: str) -> Events:
    """Parse a set of events such as `{3:8^13:18}` into sorted (begin, end) pairs.

    >>> events("{13:18^3:8}"), events("{}")
    (((3.0, 8.0), (13.0, 18.0)), ())
    """
    pairs = []
    for member in sorted(members(text)):
        times = sequence(member).tolist()
        if len(times) != 2 or not -np.inf < times[0] <= times[1] < np.inf:
            raise Malformed(f"{member[:40]!r} is no event: begin:end, with the begin first.")
        pairs.append((times[0], times[1]))
    return tuple(sorted(pairs))


def guess_kind(cells: Collection[str]) -> str | None:
    """Infer whether a string attribute holds sequences, events, sets or plain strings.

    The result is None if the cells could be either two-value sequences or single events. The
    majority of cells decides, so that a typo in one is reported and not taken for plain text.
    """
    if any("^" in cell or (cell.startswith("{") and cell.endswith("}")) for cell in cells):
        every = [member for cell in cells for member in members(cell)]
        timed = sum(bool(_EVENT.fullmatch(member)) for member in every)
        return "events" if timed and 2 * timed >= len(every) else "set"
    texts = pd.Series(cells, dtype="str")
    sequences = texts[texts.str.fullmatch(_SEQUENCE)].tolist()
    clock_times = all(re.fullmatch(r"[0-2]\d(:[0-5]\d){1,2}", cell) for cell in cells)
    if not sequences or 2 * len(sequences) < len(cells):
        return "string"
    if clock_times and any(re.search(r"\b0\d", cell) for cell in cells):
        return "string"
    pairs = map(sequence, sequences)
    return None if all(len(pair) == 2 and pair[0] <= pair[1] for pair in pairs) else "sequence"
