"""The options that say how to read series and event tables."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    import xarray as xr


def _option(metavar: str | None, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, rich_help_panel="Reading")


@dataclasses.dataclass(frozen=True)
class SeriesOptions:
    """The options of `read_series`."""

    sites: Annotated[Path | None, _option("FILE", "A table of the sites' ids and positions.")] = (
        None
    )

    def read(self, files: Sequence[Path]) -> "xr.Dataset":
        """The series in `files`."""
        from stes.io.series import read_series

        return read_series(files, **vars(self))
