"""The options that the analyses of sites share."""

import dataclasses
from typing import Annotated

from stes.analyze.core.declaration import option

Measure = Annotated[
    str,
    option(
        "Similarity",
        "NAME",
        "The similarity: binary, which is the Jaccard index, or one that also compares the events' "
        "levels: ratio, ratio-reciprocal, ordinal or nominal.",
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
    option("Similarity", "WEIGHT", "With several `when=`, which are pooled: once for each."),
]
ClusterCount = Annotated[
    int | None, option("Clusters", "N", "How many. By default, as the data shows.", min=1)
]
Linkage = Annotated[str, option("Clusters", "NAME", "ward, average, complete or single.")]
Realign = Annotated[
    bool,
    option("Site check", None, "First move the readings of sites found a step early or late."),
]


@dataclasses.dataclass(frozen=True)
class MeasureOptions:
    """These options say how the similarity of two sites is measured, and on how many events."""

    measure: Measure = "binary"
    weights: Weights = None
    min_union: MinUnion = 5
