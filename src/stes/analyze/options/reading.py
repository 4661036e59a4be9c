"""The options that say how to read series and event tables."""

import dataclasses
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from stes.analyze.core.declaration import files_of, given, listed, option, refuse
from stes.runtime import InputError

if TYPE_CHECKING:
    import pandas as pd


def pairs(name: str, texts: Sequence[str] | Mapping[str, Any] | None, form: str) -> dict[str, Any]:
    """Parse an option's texts such as NAME=VALUE into a mapping, unless it is one already.

    In NAME>=VALUE the sign stays with the value.
    """
    if isinstance(texts, Mapping):
        return dict(texts)
    parsed: dict[str, Any] = {}
    for text in texts or ():
        cut = min((text.index(sign) for sign in "=<>" if sign in text), default=0)
        key = text[:cut].strip()
        if not key:
            raise InputError(f"`{name}=` takes the form {form}, not {text!r}.")
        if key in parsed:
            raise InputError(f"`{name}=` names {key} twice. A range is LOW..HIGH, a list A,B,C.")
        parsed[key] = text[cut:].lstrip("=").strip()
    return parsed


def edges(bins: str | Sequence[float] | None) -> Any:
    """Split the text of `bins` into its numbers, which are checked where they are used."""
    return re.split(r"[,;\s]+", bins.strip("[]() ")) if bins and isinstance(bins, str) else bins


Site = Annotated[str | None, option("Reading", "COLUMN", "The column of site ids.")]
Time = Annotated[
    str | None,
    option("Reading", "COLUMN", "The column of times, or several, such as year,month,day."),
]
Header = Annotated[
    str | None,
    option(
        "Reading", "LINE|NAMES", "The header's line; or names, such as site,date,flow, if none."
    ),
]
KeepSentinels = Annotated[
    bool,
    option(
        "Reading",
        None,
        "Keep an undeclared -9999, and values outside a valid_range.",
    ),
]


@dataclasses.dataclass(frozen=True)
class FileOptions:
    """The options that both readers take."""

    where: Annotated[
        list[str] | Mapping[str, Any] | None,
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
        option("Reading", "FORM", "The dates' form, as %d/%m/%Y; or excel, unix, unix_ms, number."),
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
        """Return the options of one group as the keyword arguments of its reader."""
        where = pairs("where", self.where, "COLUMN=VALUE")
        return self._of(group) | {"where": where, "na_values": listed(*self.na_values or ())}


@dataclasses.dataclass(frozen=True)
class SeriesOptions(FileOptions):
    """The options of `read_series`."""

    sites: Annotated[
        Path | Any | None, option("Reading", "FILE", "A table of the sites' ids and positions.")
    ] = None
    site: Site = None
    time: Time = None
    parameter: Annotated[
        str | None, option("Reading", "COLUMN", "The column that names each row's variable.")
    ] = None
    value: Annotated[str | None, option("Reading", "COLUMN", "The column of its values.")] = None
    header: Header = None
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
        option("Reading", None, "Keep values that the agency flags as faulty."),
    ] = False
    keep_sentinels: KeepSentinels = False

    def read(self, data: Any) -> Any:
        """Read series from files or a DataFrame. An xarray or NumPy array is taken as it is."""
        import pandas as pd
        import xarray as xr

        from stes.io import Spelling, read_series, site_tables, with_sites

        if files_of(data) or isinstance(data, pd.DataFrame):
            return read_series(data, **self._arguments(SeriesOptions))
        can_place = isinstance(data, xr.Dataset | xr.DataArray) and "site" in data.dims
        refuse(given(self).keys() - ({"sites"} if can_place else set()), "an array")
        if self.sites is None:
            return data
        series = (
            data if isinstance(data, xr.Dataset) else data.to_dataset(name=data.name or "value")
        )
        return with_sites(series, site_tables(self.sites, Spelling()))

    def read_grid(self, data: Any) -> Any:
        """Read gridded fields on (time, y, x) from files. An array is taken as it is."""
        from stes.io import read_grid

        if not files_of(data):
            refuse(given(self), "an array")
            return data
        arguments = self._arguments(SeriesOptions)
        taken = ("variables", "time", "where", "na_values", "keep_sentinels")
        return read_grid(data, **{name: arguments[name] for name in taken})


@dataclasses.dataclass(frozen=True)
class EventOptions(FileOptions):
    """The options of `read_events`."""

    columns: Annotated[
        list[str] | Mapping[str, Any] | None,
        option(
            "Reading", "ROLE=COLUMN", "The column for a role, such as type=OFFENSE. Repeatable."
        ),
    ] = None
    header: Header = None
    bins: Annotated[
        str | Sequence[float] | None,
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
        option("Reading", None, "Leave out impossible rows, and count them."),
    ] = False

    def read(self, data: Any) -> "pd.DataFrame":
        """Read an event table from files, or from a DataFrame that is not one yet."""
        from stes.io import read_events
        from stes.model.table import event_table

        is_table = "type" in (columns := set(getattr(data, "columns", ())))
        if is_table and columns & {"start", "earliest"} and given(self).keys() <= {"skip_invalid"}:
            return event_table(data, skip_invalid=self.skip_invalid)
        parsed: dict[str, Any] = {
            "columns": pairs("columns", self.columns, "ROLE=COLUMN"),
            "bins": edges(self.bins),
        }
        return read_events(data, **self._arguments(EventOptions) | parsed)


@dataclasses.dataclass(frozen=True)
class AnyOptions(EventOptions, SeriesOptions):
    """The options of both readers, for a command that takes either kind of file."""

    @property
    def series(self) -> SeriesOptions:
        """These are the options that `read_series` takes."""
        return SeriesOptions(**self._of(SeriesOptions))

    @property
    def events(self) -> EventOptions:
        """These are the options that `read_events` takes."""
        return EventOptions(**self._of(EventOptions))
