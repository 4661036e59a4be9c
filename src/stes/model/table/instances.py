"""The instances of an event table, in an order that does not depend on the order of its rows."""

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
    """Instances numbered by start, then type, id and place. Rows that share an id are one."""

    rows: Located
    of_row: Ints
    """The instance that each row belongs to."""
    first_row: Ints
    """Each instance's earliest row, which gives it its place."""
    start: Floats
    end: Floats
    """In ticks. An instant ends at its start."""

    @classmethod
    def of(cls, rows: Located) -> Self:
        """Group rows, each of which has a start, into instances."""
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
        """Each instance's type, as a position in `rows.type_names`."""
        return self.rows.types[self.first_row]

    @cached_property
    def ids(self) -> pd.Index:
        """Each instance's id, or else its row's label."""
        return ids_at(self.rows.table, self.first_row)

    def to_frame(self) -> pd.DataFrame:
        """A row for each instance, in order: id, type, start, end, and lon and lat or x and y."""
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
    """Sort by start, and by each further key only among the rows that still tie."""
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
