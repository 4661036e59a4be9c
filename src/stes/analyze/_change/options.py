"""The options of `change`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from stes.analyze.core.declaration import option

_PANEL = "The two sides"


@dataclass(frozen=True)
class ChangeOptions:
    """These options say which two periods or sources are compared."""

    split: Annotated[
        str | int | None,
        option(_PANEL, "YEAR", "The first year of the later period. By default, the middle one."),
    ] = None
    other: Annotated[
        Path | Any | None,
        option(_PANEL, "FILE", "A second source, such as a model, to compare with instead."),
    ] = None
    rotated_pole: Annotated[
        str | Sequence[float] | None,
        option(_PANEL, "LON,LAT", "The north pole of the grid of `other=`, if that is rotated."),
    ] = None
    period: Annotated[
        int | str | None,
        option(_PANEL, "PERIOD", "What counts as a year, such as YS-OCT or a number of steps."),
    ] = None
