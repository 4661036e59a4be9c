"""This module groups an event table's rows into event instances, in a canonical order."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from stes.model.table.located import Located
from stes.model.table.schema import id_ranks, ids_at, instance_numbers
from stes.runtime import Array, Floats, Ints


@dataclass(frozen=True)
class Instances:
    """This class holds the event instances of a table, as arrays with an entry for each.

    Rows with the same type and id, such as the time slices of a moving region, form one instance.
    Instances are sorted by start, then type, id and position, so the order of the rows does not
    matter.
    """

    rows: Located
    of_row: Ints
    """For each table row, this gives the number of the instance that it belongs to."""
    first_row: Ints
    """For each instance, this gives its earliest row, which supplies its position."""
    start: Floats
    end: Floats
    """`start` and `end` are in clock ticks. They are equal for an instantaneous event."""

    @classmethod
    def of(cls, rows: Located) -> Self:
        """Group the rows of an event table into instances. Every row must have a start time."""
        start = rows.ticks("start")
        end = np.fmax(start, rows.ticks("end"))
        order = _order(rows, start, end)
        numbers = instance_numbers(rows.table)[order]
        of_row = np.empty(len(order), np.int32)
        if numbers.max(initial=-1) == len(order) - 1:
            of_row[order] = np.arange(len(order))
            return cls(rows, of_row, order, start[order], end[order])
        of_row[order] = pd.factorize(numbers)[0]
        first_row = order[np.unique(of_row[order], return_index=True)[1]]
        last_end = end[first_row]
        np.maximum.at(last_end, of_row, end)
        return cls(rows, of_row, first_row, start[first_row], last_end)

    def __len__(self) -> int:
        return len(self.first_row)

    @cached_property
    def types(self) -> Ints:
        """This array gives each instance's event type, as an index into `rows.type_names`."""
        return self.rows.types[self.first_row]

    @cached_property
    def ids(self) -> pd.Index:
        """This index gives each instance's id, or the label of its row if it has no id."""
        return ids_at(self.rows.table, self.first_row)

    def to_frame(self) -> pd.DataFrame:
        """Return a table of the instances in order, with id, type, start, end and coordinates."""
        rows = self.rows
        x, y = rows.space.columns
        return pd.DataFrame(
            {
                "id": self.ids,
                "type": pd.array(rows.type_names, dtype="str")[self.types],
                "start": rows.clock.times(self.start),
                "end": rows.clock.times(self.end),
                x: rows.x[self.first_row],
                y: rows.y[self.first_row],
            }
        )


def _order(rows: Located, start: Floats, end: Floats) -> Ints:
    """Return the order that sorts rows by start, then type, id, x, y, end and area.

    Each further key is evaluated only for the rows that are still tied.
    """
    keys: list[Callable[[Ints], Array]] = [rows.types.take, rows.x.take, rows.y.take, end.take]
    if "id" in rows.table:
        keys.insert(1, lambda tied: id_ranks(rows.table["id"].iloc[tied]))
    if (shapes := rows.shapes) is not None:
        keys.append(lambda tied: _areas(shapes[tied]))
    order = np.argsort(start)
    ties_before = np.diff(start[order], prepend=np.nan) == 0
    for key in keys:
        places = np.flatnonzero(ties_before | np.roll(ties_before, -1))
        values = key(tied := order[places])
        by_value = np.lexsort([values, np.cumsum(~ties_before[places])])
        order[places] = tied[by_value]
        ties_before[places[1:]] &= np.diff(values[by_value]) == 0
    return order


def _areas(shapes: Array) -> Floats:
    import shapely

    return np.asarray(shapely.area(shapes))
