"""The options that the commands about sites share."""

import dataclasses
from typing import Annotated

from stes.cli.options.groups import option

_FURTHER = "Further questions"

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
ClusterCount = Annotated[
    int | None, option("Clusters", "N", "How many. By default, the best of 2 to 10.", min=1)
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


@dataclasses.dataclass(frozen=True)
class CompareOptions:
    """How to cluster, and what else to ask."""

    min_union: MinUnion = 5
    k: ClusterCount = None
    linkage: Linkage = "ward"
    window: Annotated[
        str | None,
        option(
            _FURTHER,
            "PERIOD",
            "Write the similarity within each window, such as YS, MS or 90 (steps).",
        ),
    ] = None
    stride: Annotated[
        str | None, option(_FURTHER, "PERIOD", "Start a window this often, so that they overlap.")
    ] = None
    stability: Annotated[
        bool, option(_FURTHER, None, "Would other years give the same clusters?", "--stability")
    ] = False
    trials: Annotated[int, option(_FURTHER, "N", "The resamples of --stability.", min=1)] = 100
    significance: Annotated[
        bool,
        option(
            _FURTHER,
            None,
            "Which pairs are more alike than chance? Also writes them as a network.",
            "--significance",
        ),
    ] = False
    surrogates: Annotated[
        int, option(_FURTHER, "N", "The least surrogates of --significance.", min=1)
    ] = 999
    max_q: Annotated[
        float, option(_FURTHER, "SHARE", "The network's false discovery rate.", min=0, max=1)
    ] = 0.05
    period: Annotated[
        str | None,
        option(
            _FURTHER, "STEPS", "The year of --stability and --significance, if times are no dates."
        ),
    ] = None
    lags: Annotated[
        str | None,
        option(_FURTHER, "STEPS", "Who leads? Find each pair's best lag, up to this either way."),
    ] = None
    within: Annotated[
        str | None,
        option(
            _FURTHER,
            "STEPS",
            "Find the coincidence rates and synchronisation of events at most this far apart.",
        ),
    ] = None
