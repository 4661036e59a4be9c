"""The options that say how to read series and event tables."""

import dataclasses
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from stes.cli.options.groups import listed, option
from stes.runtime import InputError

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr


def _pairs(flag: str, given: Sequence[str] | None, example: str) -> dict[str, str]:
    """Options such as NAME=VALUE. In NAME>=VALUE the sign stays with the value."""
    pairs: dict[str, str] = {}
    for text in given or ():
        cut = min((text.index(sign) for sign in "=<>" if sign in text), default=0)
        name = text[:cut].strip()
        if not name:
            raise InputError(f"--{flag} takes the form {example}, not {text!r}.")
        if name in pairs:
            raise InputError(f"--{flag} names {name} twice. A range is LOW..HIGH, a list A,B,C.")
        pairs[name] = text[cut:].lstrip("=").strip()
    return pairs


def edges(bins: str | None) -> Any:
    """The numbers of `--bins`, however they are parted. They are checked where they are used."""
    return bins and re.split(r"[,;\s]+", bins.strip("[]() "))


Site = Annotated[str | None, option("Reading", "COLUMN", "The column of site ids.")]
Time = Annotated[
    str | None,
    option("Reading", "COLUMN", "The column of times, or several, such as year,month,day."),
]
KeepSentinels = Annotated[
    bool,
    option(
        "Reading",
        None,
        "Keep an undeclared -9999, and values outside a valid_range.",
        "--keep-sentinels",
    ),
]


@dataclasses.dataclass(frozen=True)
class FileOptions:
    """The options that both readers take."""

    where: Annotated[
        list[str] | None,
        option(
            "Reading",
            "CONDITION",
            "Keep rows with net=pr, net=pr,us, mag>=2 or mag=2..4. A last comma keeps blanks too. "
            "Repeatable.",
        ),
    ] = None
    na_values: Annotated[
        list[str] | None,
        option("Reading", "LIST", "Numbers or words that mean missing, such as -9999,M."),
    ] = None
    date_format: Annotated[
        str | None,
        option("Reading", "FORM", "The dates' form, such as %d/%m/%Y; or excel, unix, unix_ms."),
    ] = None
    timezone: Annotated[
        str | None, option("Reading", "ZONE", "The zone to give zoned times in, if not UTC.")
    ] = None
    calendar: Annotated[
        str | None, option("Reading", "NAME", "The calendar of a table's dates, such as 360_day.")
    ] = None
    decimal: Annotated[str | None, option("Reading", "MARK", "The decimal mark, . or ,")] = None
    encoding: Annotated[
        str | None,
        option("Reading", "NAME", "The encoding of text that is not UTF-8, such as cp1252."),
    ] = None
    sheet: Annotated[str | None, option("Reading", "NAME", "Read only this sheet or layer.")] = None

    def _of(self, group: type) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(group)}

    def _arguments(self, group: type) -> dict[str, Any]:
        """The options of one group, as its reader takes them."""
        where = _pairs("where", self.where, "COLUMN=VALUE")
        return self._of(group) | {"where": where, "na_values": listed(*self.na_values or ())}


@dataclasses.dataclass(frozen=True)
class SeriesOptions(FileOptions):
    """The options of `read_series`."""

    sites: Annotated[
        Path | None, option("Reading", "FILE", "A table of the sites' ids and positions.")
    ] = None
    site: Site = None
    time: Time = None
    variables: Annotated[
        list[str] | None, option("Reading", "NAME", "Read only this variable. Repeatable.")
    ] = None
    layout: Annotated[
        str | None,
        option("Reading", "NAME", "long, wide, per-file or transposed, if not recognised."),
    ] = None
    duplicates: Annotated[
        str | None,
        option(
            "Reading",
            "HOW",
            "Settle two values at one time: mean, min, max, sum, first, last, missing.",
        ),
    ] = None
    keep_flagged: Annotated[
        bool,
        option("Reading", None, "Keep values that the agency flags as faulty.", "--keep-flagged"),
    ] = False
    keep_sentinels: KeepSentinels = False

    def read(self, files: Sequence[Path]) -> "xr.Dataset":
        """The series in `files`."""
        from stes.io import read_series

        return read_series(files, **self._arguments(SeriesOptions))

    def read_grid(self, files: Sequence[Path]) -> "xr.Dataset":
        """The gridded fields in `files`, on (time, y, x)."""
        from stes.io import read_grid

        arguments = self._arguments(SeriesOptions)
        taken = ("variables", "time", "where", "na_values", "keep_sentinels")
        return read_grid(files, **{name: arguments[name] for name in taken})


@dataclasses.dataclass(frozen=True)
class EventOptions(FileOptions):
    """The options of `read_events`."""

    columns: Annotated[
        list[str] | None,
        option(
            "Reading", "ROLE=COLUMN", "The column for a role, such as type=OFFENSE. Repeatable."
        ),
    ] = None
    bins: Annotated[
        str | None,
        option("Reading", "EDGES", "Cut a numeric type column into classes, such as 2,3,4."),
    ] = None
    types: Annotated[
        list[str] | None, option("Reading", "LIST", "Keep only these types, such as Hail,Tornado.")
    ] = None
    bbox: Annotated[
        str | None, option("Reading", "W,S,E,N", "Keep only what touches this box.")
    ] = None
    crs: Annotated[
        str | None,
        option("Reading", "CODE", "What the coordinates mean, such as EPSG:32618, or planar."),
    ] = None
    skip_invalid: Annotated[
        bool,
        option("Reading", None, "Leave out impossible rows, and count them.", "--skip-invalid"),
    ] = False

    def read(self, files: Sequence[Path]) -> "pd.DataFrame":
        """The event table in `files`."""
        from stes.io import read_events

        parsed: dict[str, Any] = {
            "columns": _pairs("columns", self.columns, "ROLE=COLUMN"),
            "bins": edges(self.bins),
        }
        return read_events(files, **self._arguments(EventOptions) | parsed)


@dataclasses.dataclass(frozen=True)
class AnyOptions(EventOptions, SeriesOptions):
    """The options of both readers, for a command that takes either kind of file."""

    @property
    def series(self) -> SeriesOptions:
        """Those of `read_series`."""
        return SeriesOptions(**self._of(SeriesOptions))

    @property
    def events(self) -> EventOptions:
        """Those of `read_events`."""
        return EventOptions(**self._of(EventOptions))
