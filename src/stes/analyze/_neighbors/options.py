"""The options of `neighbors`."""

from dataclasses import dataclass
from typing import Annotated

from stes.analyze.core.declaration import option
from stes.analyze.options.comparing import ClusterCount, Linkage
from stes.analyze.options.timing import Period


@dataclass(frozen=True)
class NeighborOptions:
    """These options say which neighbours to list for each site, and how to cluster the sites."""

    k: Annotated[
        int | None,
        option(
            "Neighbours",
            "N",
            "How many for each site. By default 10, or all that meet `min_similarity=`.",
            min=1,
        ),
    ] = None
    min_similarity: Annotated[
        float | None, option("Neighbours", "SHARE", "Keep only pairs this alike.", min=0, max=1)
    ] = None
    clusters: ClusterCount = None
    linkage: Linkage = "ward"
    period: Period = None
