"""Event detection by a user's function, which gets the resampled series and returns booleans."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
import xarray as xr

from stes.detection.evaluation import Outcome
from stes.detection.series.readings import Block
from stes.model.matrix import bits
from stes.runtime import Array, InputError, Ints, Words


@dataclass(frozen=True)
class FunctionEvaluator:
    """The evaluator that calls a user's function once, on the whole series.

    The series is not split into tiles, since the function may compare sites with each other.
    """

    function: Callable[[Any], Any]
    kind: str
    """The type of the user's series, such as "DataFrame", in which the function receives it."""
    labels: dict[str, Sequence[str] | None]
    """Each variable's category labels, or None for a numeric variable."""
    site_table: pd.DataFrame
    time: pd.Index
    needs: Literal["all"] = "all"

    @property
    def variables(self) -> tuple[str, ...]:
        """The names of all the series' variables, since the function may read any of them."""
        return tuple(self.labels)

    def outcome(self, block: Block, sites: Ints) -> Outcome:
        """Call the function on the whole series, and return the cells that it finds true and false.

        A cell is missing if the function's result is NaN there, or if a variable that the result
        may depend on is missing or censored. xarray keeps a variable's name on a result computed
        from that variable alone; then only that variable counts, and it gives the levels.
        """
        blank = {name: readings.low != readings.high for name, readings in block.items()}
        answer = self.function(self._series(block, blank))
        if isinstance(answer, xr.Dataset) and len(answer.data_vars) == 1:
            (answer,) = answer.data_vars.values()
        named = isinstance(answer, xr.DataArray) and answer.name in block
        used = [answer.name] if named else list(block)
        met, failed = self._true_and_false(answer)
        known = ~np.bitwise_or.reduce([bits.pack(blank[name]) for name in used])
        return Outcome(met & known, failed & known, used[0])

    def _series(self, block: Block, blank: dict[str, Array]) -> Any:
        values = {}
        for name, labels in self.labels.items():
            cells = np.where(blank[name], np.nan, block[name].value)
            if labels is not None:
                cells = np.array([*labels, None])[np.nan_to_num(cells, nan=-1).astype(np.intp)]
            values[name] = cells
        first = self.variables[0]
        if self.kind == "array":
            return values[first]
        if self.kind == "DataFrame":
            return pd.DataFrame(values[first].T, self.time, self.site_table.index)
        attributes = {name: ("site", column.to_numpy()) for name, column in self.site_table.items()}
        dataset = xr.Dataset(
            {name: (("site", "time"), cells) for name, cells in values.items()},
            {"site": self.site_table.index, "time": self.time, **attributes},
        )
        return dataset if self.kind == "Dataset" else dataset[first]

    def _true_and_false(self, answer: Any) -> tuple[Words, Words]:
        shape = len(self.site_table), len(self.time)
        if isinstance(answer, xr.DataArray) and set(answer.dims) == {"site", "time"}:
            answer = answer.reindex(site=self.site_table.index, time=self.time, copy=False)
            answer = answer.transpose("site", "time")
        elif isinstance(answer, pd.DataFrame):
            answer = answer.reindex(self.time, columns=self.site_table.index).T.astype(np.float32)
        elif self.kind == "DataFrame":
            answer = np.transpose(answer)
        if np.shape(answer) == shape and not isinstance(answer, xr.Dataset):
            cells = np.asarray(answer)
            if cells.dtype == bool:
                return bits.pack(cells), bits.pack(~cells)
            cells = cells.astype(np.float32, copy=False)
            if ((cells == 1) | (cells == 0) | np.isnan(cells)).all():
                return bits.pack(cells == 1), bits.pack(cells == 0)
        raise InputError(
            f"The function for `when=` must return true or false for each of {shape[0]:,} sites "
            f"and {shape[1]:,} steps, in the form in which it got them."
        )
