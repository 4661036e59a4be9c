"""The options that the commands about sites share."""

import dataclasses
from typing import TYPE_CHECKING, Annotated

from stes.cli.groups import option
from stes.model.errors import counted

if TYPE_CHECKING:
    from collections.abc import Sequence

    from stes.model.matrix import EventMatrix


Measure = Annotated[
    str,
    option(
        "Similarity",
        "NAME",
        "How a shared event scores: binary, ratio, ratio-reciprocal, ordinal or nominal.",
    ),
]
MinUnion = Annotated[
    int,
    option(
        "Similarity",
        "N",
        "Draw conclusions only from pairs with this many steps of events between them.",
        min=1,
    ),
]
Weights = Annotated[
    list[float] | None,
    option("Similarity", "WEIGHT", "With several --when, which are pooled: once for each."),
]
Linkage = Annotated[str, option("Clusters", "NAME", "ward, average, complete or single.")]


@dataclasses.dataclass(frozen=True)
class SimilarityOptions:
    """The options of `similarity`."""

    measure: Measure = "binary"
    lag: Annotated[
        str,
        option(
            "Similarity",
            "STEPS",
            "Compare each row's site with each column's exactly this much later. Clusters take "
            "each pair's better direction. To allow for a lag, use --tolerance.",
        ),
    ] = "0"
    tolerance: Annotated[
        str,
        option(
            "Similarity",
            "STEPS",
            "Allow for a lag: events up to this far apart are shared, as 1 or 2D.",
        ),
    ] = "0"
    weights: Weights = None


def what_was_read(matrices: "Sequence[EventMatrix]") -> str:
    """A line about the record and its events."""
    sites, steps = matrices[0].shape
    rules = "; ".join(
        f"{counted(int(matrix.offsets[-1]), 'cell')} with {matrix.name}" for matrix in matrices
    )
    return f"Read {counted(sites, 'site')} by {counted(steps, 'step')}: {rules}."
