"""The centroids and speeds of tracks' time slices, and a summary row for each track."""

import numpy as np
import pandas as pd
import shapely

from stes.model.space import Space, wrapped
from stes.model.time import DAY, Clock
from stes.runtime import Floats, InputError, Ints

_HOUR = DAY / 24


def centroid_columns(space: Space) -> list[str]:
    """Return the names of the two columns that hold a slice's centroid."""
    return [f"centroid_{name}" for name in space.columns]


def with_centroids(table: pd.DataFrame, space: Space) -> pd.DataFrame:
    """Add the centroid of each slice's geometry to an event table."""
    points = shapely.centroid(table["geometry"].to_numpy())
    x, y = shapely.get_x(points), shapely.get_y(points)
    across, along = centroid_columns(space)
    return table.assign(**{across: wrapped(x) if space.lonlat else x, along: y})


def speeds(table: pd.DataFrame) -> Floats:
    """Return the speed of each slice's centroid since the slice before, or NaN for the first."""
    moves, move_of_row = _moves(table)
    return np.asarray((moves["distance"] / moves["hours"]).to_numpy()[move_of_row])


def track_summary(tracks: pd.DataFrame) -> pd.DataFrame:
    """Summarise each track in one row: its lifetime, size, intensity and motion.

    Parameters
    ----------
    tracks
        The time slices that `track` returns.

    Returns
    -------
    DataFrame
        A row for each track: `id`, `type`, `start`, `end`, `duration`, the number of `slices`,
        `split_from` and `merged_into`, its first and last centroid (such as `first_lon`), the
        `distance` that the centroid travels, and its mean `speed`, in the units of `track`. The
        tracks of a grid add `max_area` and, if they have levels, their `peak`, `lowest` and
        area-weighted `mean`.

    Examples
    --------
    >>> from stes import track
    >>> rain = np.array([[[5, 7, 0]], [[0, 9, 3]]])
    >>> track_summary(track(rain, ">= 1"))[["id", "duration", "peak", "mean", "speed"]]
       id  duration  peak  mean  speed
    0   1       2.0   9.0   6.0    1.0
    """
    moves, space = _moves(tracks)[0].groupby("id"), _space(tracks)
    slices = pd.DataFrame(tracks).groupby("id")
    clock, times = Clock.of(tracks["start"]), slices.agg({"start": "min", "end": "max"})
    distance = moves["distance"].sum()
    columns = {
        "type": slices["type"].first(),
        **times,
        "duration": clock.spans(clock.ticks(times["end"]) - clock.ticks(times["start"])).array,
        "slices": slices.size(),
        **slices[["split_from", "merged_into"]].first(),
        **_size_and_intensity(tracks),
        **{f"first_{name}": moves[name].first() for name in space.columns},
        **{f"last_{name}": moves[name].last() for name in space.columns},
        "distance": distance,
        "speed": distance / moves["hours"].sum(min_count=1),
    }
    return pd.DataFrame(columns).reset_index()


def _size_and_intensity(tracks: pd.DataFrame) -> dict[str, pd.Series]:
    """Return the summary's columns that only the tracks of a grid have."""
    if not {"cells", "area"} <= {*tracks}:
        return {}
    slices = tracks.groupby("id")
    columns = {"max_area": slices["area"].max()}
    if "mean" not in tracks:
        return columns
    weights = tracks["area"].where(tracks["mean"].notna())
    total, weight = (
        part.groupby(tracks["id"]).sum() for part in (weights * tracks["mean"], weights)
    )
    ends = {"peak": slices["peak"].max(), "lowest": slices["lowest"].min()}
    return columns | ends | {"mean": total / weight}


def _space(tracks: pd.DataFrame) -> Space:
    for space in (Space(lonlat=True), Space(lonlat=False)):
        if {"id", "split_from", *centroid_columns(space)} <= {*tracks.columns}:
            return space
    raise InputError("The table has no centroids of tracks. Get it from `stes.track`.")


def _moves(tracks: pd.DataFrame) -> tuple[pd.DataFrame, Ints]:
    """Return a row for each start time of each track, and the number of each slice's row.

    A row has the centroid, and the `distance` and `hours` since the track's row before. Slices that
    share a start are the parts of one region.
    """
    space, clock = _space(tracks), Clock.of(tracks["start"])
    points = pd.DataFrame(space.cartesian(*tracks[centroid_columns(space)].to_numpy(float).T))
    moments = points.groupby([tracks["id"].to_numpy(), clock.ticks(tracks["start"])])
    centres = moments.mean()
    ids, ticks = (centres.index.get_level_values(level).to_numpy() for level in (0, 1))
    x, y = space.coordinates(centres.to_numpy())
    continues = np.where(np.arange(len(ids)) * (ids == np.roll(ids, 1)), 1, np.nan)
    moves = {
        "id": ids,
        **dict(zip(space.columns, (x, y), strict=True)),
        "distance": continues * space.between(x, y, np.roll(x, 1), np.roll(y, 1)),
        "hours": continues * (ticks - np.roll(ticks, 1)) / (1 if clock.numeric else _HOUR),
    }
    return pd.DataFrame(moves), moments.ngroup().to_numpy()
