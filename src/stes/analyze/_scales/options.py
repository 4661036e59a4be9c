"""This module declares the options of `stes scales`."""

import dataclasses
from typing import Annotated, Any

from stes.analyze.core.declaration import option

_BANDS, _PAIR = "Bands and chance", "One type as a warning of another"


@dataclasses.dataclass(frozen=True)
class BandOptions:
    """These options set the bands of the near-repeat table and its test, as in `stes.scales`."""

    distances: Annotated[
        list[str] | None,
        option(
            _BANDS, "EDGES", "The bands' upper edges, such as 100m,500m. By default from the data."
        ),
    ] = None
    delays: Annotated[
        list[str] | None,
        option(_BANDS, "EDGES", "The bands' upper edges, such as 1D,7D. By default from the data."),
    ] = None
    null: Annotated[
        str,
        option(_BANDS, "NAME", "strata keeps local seasons and rhythms; knox permutes all times."),
    ] = "strata"
    surrogates: Annotated[int, option(_BANDS, "N", "The number of surrogates.", min=1)] = 999


@dataclasses.dataclass(frozen=True)
class PairOptions:
    """These options ask for the forecaster's table of `stes.warning_skill`."""

    leader: Annotated[str | None, option(_PAIR, "TYPE", "Score this type as a warning.")] = None
    follower: Annotated[str | None, option(_PAIR, "TYPE", "The type to be warned of.")] = None
    confirm_after: Annotated[
        str | Any | None,
        option(_PAIR, "DATE", "Score on the events from this time on. By default the later half."),
    ] = None
