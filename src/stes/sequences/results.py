"""Conversion of the sequences that a search found to a DataFrame and to text."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain

import numpy as np
import pandas as pd

from stes.runtime import Array, Ints
from stes.sequences.search.levelwise import Level


def to_frame(
    levels: Sequence[Level],
    type_names: tuple[str, ...],
    columns: Sequence[str],
    *,
    top: int | None = None,
    rest: str | None = None,
) -> pd.DataFrame:
    """Tabulate a search's sequences, by falling score, then by length, then by name.

    `columns` names the first summary columns. If `rest` is given, it names a column that has the
    remaining ones as an array for each sequence. `top` limits the number of rows.
    """
    names = np.array(type_names, object)
    counts = [len(level.prevalence) for level in levels]
    named = np.concatenate([level.columns[:, : len(columns)] for level in levels])
    order = np.argsort(-named[:, 0], kind="stable")[:top]

    def ordered(objects: Iterator[object]) -> Array:
        return np.fromiter(objects, object, len(named))[order]

    frame = {
        "sequence": ordered(chain.from_iterable(_tuples(names, one.sequences) for one in levels)),
        "length": np.repeat([level.sequences.shape[1] for level in levels], counts)[order],
        **{name: named[order, number] for number, name in enumerate(columns)},
    }
    if rest is not None:
        frame[rest] = ordered(chain.from_iterable(one.columns[:, len(columns) :] for one in levels))
    return pd.DataFrame(frame, copy=False)


def spell(sequence: Sequence[str], arrow: str = "→") -> str:
    """Write a sequence as text, with arrows between its event types.

    A type that itself holds an arrow, or begins with a quotation mark, is quoted as in CSV.

    >>> spell(("Hail", "Tornado")), spell(("wet->dry", "dry"), "->")
    ('Hail → Tornado', '"wet->dry" -> dry')
    """
    return f" {arrow} ".join(map(_quoted, sequence))


@cache
def _quoted(name: str) -> str:
    is_plain = "->" not in name and "→" not in name and not name.startswith('"')
    return name if is_plain else '"' + name.replace('"', '""') + '"'


def _tuples(names: Array, sequences: Ints) -> Iterator[tuple[str, ...]]:
    return zip(*(names[codes].tolist() for codes in sequences.T), strict=True)
