"""This module defines what `stes.analyze.track` returns: an event table that also has a report."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from stes.analyze.core.result import EventsResult, Result
from stes.runtime import PathLike

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class TracksResult(EventsResult):
    """The tracks that `stes.analyze.track` found. In a notebook it shows their report."""

    finish: Callable[[], Result]
    """This function summarises the tracks, which is put off until more than `table` is wanted."""

    @cached_property
    def report(self) -> Result:
        """This is the whole analysis, with its tables, label mask and report."""
        return self.finish()

    @property
    def tables(self) -> dict[str, "pd.DataFrame"]:
        """These are the time `slices`, and the `tracks`, with a row for each."""
        return self.report.tables

    def write(self, path: PathLike) -> None:
        """Write the time slices to one file, or the whole analysis to a folder.

        Parameters
        ----------
        path
            A table in a format that `stes.write_table` knows. Or a folder, or a name with no
            extension, for `slices.csv`, `tracks.csv`, a grid's `mask.nc` and `report.html`.
        """
        if self.is_folder(Path(path)):
            self.report.write(path)
        else:
            super().write(path)

    def _repr_html_(self) -> str:
        return self.report._repr_html_()

    @staticmethod
    def is_folder(path: Path) -> bool:
        """Tell whether `write` takes a path for a folder.

        Parameters
        ----------
        path
            The place to write to.

        Returns
        -------
        True for a folder that exists, or a new name with no extension.
        """
        return path.is_dir() or not (path.suffix or path.exists() or str(path) == "-")
