"""This module declares the options of `stes track`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any

from stes.analyze.core.declaration import given, listed, option
from stes.analyze.options import detecting
from stes.runtime import InputError

_TRACKS, _GRIDS, _REPORTS = "Tracks", "Grids", "Reports (a value for all, or such as AR,CH=4h)"


@dataclass(frozen=True)
class RuleOptions:
    """These options of `stes.detect` say which cells of a grid are in a region."""

    when: detecting.When = None
    season: detecting.Season = None
    threshold: detecting.Threshold = None
    baseline: detecting.Baseline = None
    in_base: detecting.InBase = "exclude"
    day_window: detecting.DayWindow = None
    smooth: detecting.Smooth = None
    among: detecting.Among = None
    step: Annotated[
        str | None, option(_GRIDS, "LENGTH", "Aggregate the fields into steps first: 1D, W or MS.")
    ] = None
    how: Annotated[list[str] | None, option(_GRIDS, "WAY", "By sum, mean, min or max.")] = None


@dataclass(frozen=True)
class TrackOptions:
    """These options of `stes.track` say how regions are linked into tracks."""

    min_overlap: Annotated[
        float, option(_TRACKS, "SHARE", "The share of the smaller region that a link needs (any).")
    ] = 0
    min_duration: Annotated[
        list[str] | None,
        option(_TRACKS, "LENGTH", "The shortest track to keep, such as 3D, or in a grid's steps."),
    ] = None
    track_id: Annotated[
        list[str] | None,
        option(_TRACKS, "COLUMN", "What names a track: a column, label, or none for overlap."),
    ] = None
    min_cells: Annotated[int, option(_GRIDS, "N", "The smallest region, in cells (1).")] = 1
    min_area: Annotated[float, option(_GRIDS, "KM2", "The smallest region, by area.")] = 0
    diagonal: Annotated[bool, option(_GRIDS, None, "Connect cells that meet only at a corner.")] = (
        False
    )
    lifetime: Annotated[
        list[str] | None, option(_REPORTS, "LENGTH", "How long a report with no end holds.")
    ] = None
    max_gap: Annotated[
        list[str] | None, option(_REPORTS, "LENGTH", "How long after that the next may come.")
    ] = None
    buffer: Annotated[
        list[str] | None, option(_REPORTS, "DISTANCE", "Link them as if grown by this much.")
    ] = None
    separate: Annotated[
        list[str] | None, option(_REPORTS, "TYPES", "Types of which each report is a whole event.")
    ] = None
    interpolate: Annotated[
        list[str] | None, option(_REPORTS, "LENGTH", "Add a slice this often between reports.")
    ] = None

    def arguments(self) -> dict[str, Any]:
        """Return the options that were given, in the form that `stes.track` takes."""
        typed = ("min_duration", "track_id", "lifetime", "max_gap", "buffer", "interpolate")
        options = given(self)
        by_type = {name: _by_type(name, options[name]) for name in typed if name in options}
        return options | by_type | {"separate": listed(*self.separate or ()) or ()}


def _by_type(option: str, texts: list[Any] | Mapping[str, Any]) -> Any:
    """Parse an option into one value, or into a mapping where any is given as TYPES=VALUE.

    >>> _by_type("lifetime", ["AR,CH=4h", "1h"])
    {'AR': '4h', 'CH': '4h', None: '1h'}
    """
    if isinstance(texts, Mapping):
        return texts
    if len(texts) == 1 and not isinstance(texts[0], str):
        return texts[0]
    values: dict[str | None, Any] = {}
    for text in texts:
        types, _, value = (part.strip() for part in text.rpartition("="))
        if "=" in types and "," in types:
            raise InputError(f"Repeat `{option}=` for each value, rather than list them: {text}.")
        for name in types.split(","):
            if (name.strip() or None) in values:
                raise InputError(f"`{option}=` has two values for {name or 'all types'}.")
            values[name.strip() or None] = (
                False if (option, value) == ("track_id", "none") else value
            )
    return values.get(None) if values.keys() <= {None} else values
