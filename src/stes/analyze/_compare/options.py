"""The options of `compare`."""

import dataclasses
from typing import Annotated

from stes.analyze.core.declaration import option
from stes.analyze.options.comparing import (
    ClusterCount,
    Linkage,
    Measure,
    MinUnion,
    Realign,
    Weights,
)
from stes.analyze.options.timing import Period

_FURTHER = "Further questions"


@dataclasses.dataclass(frozen=True)
class SimilarityOptions:
    """These options are those of `stes.similarity`."""

    measure: Measure = "binary"
    lag: Annotated[
        int | str,
        option(
            "Similarity",
            "STEPS",
            "Compare each row's site with each column's exactly this much later. Clusters take "
            "each pair's better direction. To allow for a lag, use `tolerance=`.",
        ),
    ] = 0
    tolerance: Annotated[
        int | str,
        option(
            "Similarity",
            "STEPS",
            "Allow for a lag: events up to this far apart are shared, as 1 or 2D.",
        ),
    ] = 0
    weights: Weights = None


@dataclasses.dataclass(frozen=True)
class CompareOptions:
    """These options say how to cluster the sites, and which further questions to answer."""

    min_union: MinUnion = 5
    k: ClusterCount = None
    linkage: Linkage = "ward"
    realign: Realign = False
    window: Annotated[
        int | str | None,
        option(
            _FURTHER,
            "PERIOD",
            "Write the similarity within each window, such as YS, MS or 90 (steps).",
        ),
    ] = None
    stride: Annotated[
        int | str | None,
        option(_FURTHER, "PERIOD", "Start a window this often, so that they overlap."),
    ] = None
    stability: Annotated[
        bool, option(_FURTHER, None, "Would other years give the same clusters?")
    ] = False
    trials: Annotated[
        int, option(_FURTHER, "N", "The resamples of `stability=`.", min=1, max=100_000)
    ] = 100
    significance: Annotated[
        bool,
        option(
            _FURTHER,
            None,
            "Which pairs are more alike than chance? Also writes them as a network.",
        ),
    ] = False
    surrogates: Annotated[
        int,
        option(_FURTHER, "N", "The surrogates of `significance=`, `lags=` and `within=`.", min=1),
    ] = 999
    max_q: Annotated[
        float, option(_FURTHER, "SHARE", "The false discovery rate of those tests.", min=0, max=1)
    ] = 0.05
    period: Period = None
    lags: Annotated[
        int | str | None,
        option(_FURTHER, "STEPS", "Who leads? Find each pair's best lag, up to this either way."),
    ] = None
    within: Annotated[
        int | str | None,
        option(
            _FURTHER,
            "STEPS",
            "Find the coincidence rates and synchronisation of events at most this far apart.",
        ),
    ] = None
