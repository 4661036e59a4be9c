"""Any series that `detect` takes, seen in one way: variables that are read a tile at a time."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
import xarray as xr

from stes.detection.language.binding import find_variable
from stes.detection.series.layout import (
    as_dataset,
    in_time_order,
    site_table,
    time_dimension,
    variables,
)
from stes.detection.series.readings import Readings
from stes.model import packed_decimals
from stes.runtime import Array, InputError, Ints

_NUMBERS = ("integer", "floating", "mixed-integer-float", "boolean", "decimal", "empty")

Region = dict[str, slice]
"""A slice along each dimension."""


@dataclass(frozen=True)
class Field:
    """One variable, which may still be on disk."""

    values: xr.Variable
    bounds: tuple[xr.Variable, ...] = ()
    labels: tuple[str, ...] | None = None
    """For a variable of labels, those that its values 0, 1, and so on stand for."""

    def read(self, region: Region) -> Readings:
        """The cells of a region whose last dimension is time."""
        values = _floats(_load(self.values, region), self.values.encoding)
        if not self.bounds:
            return Readings(values)
        return Readings.censored(values, *(_load(bound, region) for bound in self.bounds))


@dataclass(frozen=True)
class Source:
    """A series, in time order. Its sites are the cells of its other dimensions, row by row."""

    dataset: xr.Dataset
    kind: Literal["Dataset", "DataArray", "DataFrame", "array"]
    time: str
    """The name of the time dimension."""
    space: dict[str, int]
    """The other dimensions and their lengths."""
    names: tuple[str, ...]
    times: pd.Index
    site_table: pd.DataFrame

    @classmethod
    def of(cls, series: Any) -> "Source":
        """Check a Dataset, DataArray, DataFrame (time by site) or array (site by time)."""
        series = series.to_frame() if isinstance(series, pd.Series) else series
        dataset, kind = as_dataset(series)
        time = time_dimension(dataset)
        is_frame = kind == "DataFrame"
        labels = series.index if is_frame else dataset.get_index(time)
        dataset, times = in_time_order(dataset, time, labels)
        names = variables(dataset, time)
        space = {str(name): size for name, size in dataset[names[0]].sizes.items() if name != time}
        if not math.prod(space.values()):
            raise InputError("The series has no sites.")
        sites = site_table(dataset, space, series.columns if is_frame else None)
        return cls(dataset, kind, time, space, names, times, sites)

    @property
    def whole(self) -> Region:
        """The region of all sites and times."""
        return dict.fromkeys([*self.space, self.time], slice(None))

    def find(self, name: str | None) -> str:
        """The variable that a rule means by `name`, or by naming none."""
        return find_variable(self.names, name)

    def field(self, name: str) -> Field:
        """A variable, with its censored cells, and its labels coded as numbers."""
        variable = self.dataset.variables[name]
        if variable.dtype.kind in "biuf":
            sides = [f"{name}_low", f"{name}_high"]
            censored = all(side in self.dataset.coords for side in sides)
            return Field(variable, tuple(self.dataset.variables[s] for s in sides if censored))
        codes, labels = pd.factorize(variable.to_numpy().ravel())
        if labels.dtype.kind in "mMc":
            raise InputError(f"The variable {name} holds {labels.dtype}, not numbers or labels.")
        if pd.api.types.infer_dtype(labels) in _NUMBERS:
            numbers = np.append(labels.astype(np.float64), np.nan)
            return Field(xr.Variable(variable.dims, numbers[codes].reshape(variable.shape)))
        texts = [text.decode() if isinstance(text, bytes) else str(text) for text in labels]
        ordered = sorted(set(texts) - {""})
        rank = {text: number for number, text in enumerate(ordered)}
        numbers = np.array([*(rank.get(text, np.nan) for text in texts), np.nan], np.float32)
        coded = xr.Variable(variable.dims, numbers[codes].reshape(variable.shape))
        return Field(coded, labels=tuple(ordered))

    def sites_in(self, region: Region) -> Ints:
        """The positions of a region's sites."""
        positions = np.zeros(1, np.int64)
        for name, size in self.space.items():
            positions = (positions[:, None] * size + np.arange(size)[region[name]]).ravel()
        return positions


def _load(variable: xr.Variable, region: Region) -> Array:
    part = variable[tuple(region[str(name)] for name in variable.dims)]
    # This is already one task of many, so Dask must not spread it further.
    cells = (part if part._in_memory else part.compute(scheduler="synchronous")).values
    cells = cells.transpose([variable.dims.index(name) for name in region])
    return cells.reshape(-1, cells.shape[-1])


def _floats(cells: Array, encoding: dict[Any, Any]) -> Array:
    """Floats at the precision that was stored: 3 tenths are 0.3, not 0.30000000000000004."""
    if cells.dtype.kind != "f":
        return cells.astype(np.float64)
    decimals = packed_decimals(encoding)
    return cells if decimals is None else np.round(cells, decimals)
