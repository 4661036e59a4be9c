"""Uncertain events as definite ones, for maps and for methods that need one place and time."""

from dataclasses import replace
from typing import Any

import numpy as np

from stes.follow.worlds.locations import Locations
from stes.model.table import Instances, Located


def likeliest_events(rows: Located, locations: Locations | None = None) -> Instances:
    """Put each event at its likeliest location, in the middle of its window of time.

    `locations` are those of `rows`. The new table has a row for each of their instances, in order.
    """
    locations = locations or Locations.of(rows)
    best = np.lexsort([-locations.probability, locations.instance])[locations.firsts]
    start, row = (
        rows.clock.times(locations.times[best] + locations.spans[best] / 2),
        locations.row[best],
    )
    table = rows.table.iloc[row].assign(start=start).drop(columns="end", errors="ignore")
    table = table.rename(columns={"probability": "location_probability"})
    places: dict[str, Any] = {"x": rows.x[row], "y": rows.y[row]}
    shapes = None if rows.shapes is None else rows.shapes[row]
    return Instances.of(replace(rows, table=table, types=rows.types[row], shapes=shapes, **places))
