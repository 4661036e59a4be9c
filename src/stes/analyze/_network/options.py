"""The options of `network`."""

from dataclasses import dataclass
from typing import Annotated, Any

from stes.analyze.core.declaration import option
from stes.analyze.options.timing import MaxQ, Period


@dataclass(frozen=True)
class NetworkOptions:
    """Which events are synchronous, which pairs are linked, and whose links to follow."""

    within: Annotated[
        int | str,
        option("Links", "STEPS", "The longest delay between synchronous events, as 3 or 10D."),
    ] = 3
    region: Annotated[
        str | Any | None,
        option("Links", "W,S,E,N", "Map where the links of the sites in this box lead."),
    ] = None
    max_q: MaxQ = 0.05
    period: Period = None
