"""`stes track`: a grid, or untracked reports, into an event table of evolving regions."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from stes.cli.detecting import Among, DayWindow, DetectOptions, When
from stes.cli.groups import option
from stes.cli.job import Scheduler, connected, keep_inputs, noting
from stes.cli.reading import AnyOptions
from stes.cli.talk import say
from stes.model.errors import InputError, counted

if TYPE_CHECKING:
    import pandas as pd

_TRACKS, _GRIDS, _REPORTS = "Tracks", "Grids", "Reports (a value for all, or such as AR,CH=4h)"


@dataclass(frozen=True)
class RuleOptions:
    """The options of `stes.detect` that say which cells of a grid are in a region."""

    when: When = None
    baseline: Annotated[
        str | None,
        option("Percentiles", "FIRST,LAST", "Take them from this period, such as 1991,2020."),
    ] = None
    day_window: DayWindow = None
    among: Among = None
    step: Annotated[
        str | None, option(_GRIDS, "LENGTH", "Gather the fields into steps first: 1D, W or MS.")
    ] = None
    how: Annotated[list[str] | None, option(_GRIDS, "WAY", "By sum, mean, min or max.")] = None


@dataclass(frozen=True)
class TrackOptions:
    """The options of `stes.track`."""

    min_overlap: Annotated[
        float, option(_TRACKS, "SHARE", "The share of the smaller region that a link needs (any).")
    ] = 0
    min_duration: Annotated[
        list[str] | None,
        option(_TRACKS, "LENGTH", "The shortest track to keep, such as 3D, or in a grid's steps."),
    ] = None
    track_id: Annotated[
        list[str] | None,
        option(_TRACKS, "COLUMN", "What names a track: a column, label, or none for overlap."),
    ] = None
    min_cells: Annotated[int, option(_GRIDS, "N", "The smallest region, in cells (1).")] = 1
    min_area: Annotated[float, option(_GRIDS, "KM2", "The smallest region, by area.")] = 0
    diagonal: Annotated[
        bool, option(_GRIDS, None, "Connect cells that meet only at a corner.", "--diagonal")
    ] = False
    lifetime: Annotated[
        list[str] | None, option(_REPORTS, "LENGTH", "How long a report with no end holds.")
    ] = None
    max_gap: Annotated[
        list[str] | None, option(_REPORTS, "LENGTH", "How long after that the next may come.")
    ] = None
    buffer: Annotated[
        list[str] | None, option(_REPORTS, "DISTANCE", "Link them as if grown by this much.")
    ] = None
    separate: Annotated[
        list[str] | None, option(_REPORTS, "TYPES", "Types of which each report is a whole event.")
    ] = None
    interpolate: Annotated[
        list[str] | None, option(_REPORTS, "LENGTH", "Add a slice this often between reports.")
    ] = None

    def arguments(self) -> dict[str, Any]:
        """As `stes.track` takes them."""
        typed = ("min_duration", "track_id", "lifetime", "max_gap", "buffer", "interpolate")
        separate = [name.strip() for text in self.separate or () for name in text.split(",")]
        by_type = {
            name: _by_type(name, getattr(self, name)) for name in typed if getattr(self, name)
        }
        given = {name: value for name, value in vars(self).items() if value is not None}
        return given | by_type | {"separate": separate}


def command(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILES", help="A grid (NetCDF or Zarr), or reports.")
    ],
    rules: RuleOptions,
    tracking: TrackOptions,
    reading: AnyOptions,
    output: Annotated[
        Path,
        typer.Option(
            "-o",
            "--output",
            metavar="FILE",
            help="The event table: .csv, .tsv, .parquet, .geojson, .gpkg or - (standard output).",
        ),
    ] = Path("-"),
    scheduler: Scheduler = None,
) -> None:
    """Follow the regions of a grid, or reports of regions, through time."""
    from stes.detection.tracking.tracker import track
    from stes.io.write import check_table_path, write_table

    check_table_path(output)
    keep_inputs(files, [output])
    arguments = tracking.arguments()
    with noting(), connected(scheduler) as client:
        if rules != RuleOptions() or _holds_grid(files[0]):
            data = reading.series.read_grid(files)
        else:
            data = reading.events.read(files)
        when = None if rules == RuleOptions() else DetectOptions(**vars(rules)).detect(data, client)
        table = track(data, when, **arguments, client=client)
        for kind, slices in table.groupby("type", sort=False):
            say(f'"{kind}": {_summary(slices)}')
        write_table(table, output)
    if str(output) != "-":
        say(f"Wrote {output}. Next: stes sequences, with a --buffer and a --tail-validity.")


def _holds_grid(path: Path) -> bool:
    """Whether a file, or those of a folder or pattern, are NetCDF or Zarr."""
    from stes.io import netcdf
    from stes.io.paths import expand

    try:
        return all(map(netcdf.is_netcdf, expand(path, netcdf.SUFFIXES)))
    except InputError:
        return False


def _by_type(option: str, given: list[str]) -> Any:
    """One value, or a mapping where any is given as TYPES=VALUE.

    >>> _by_type("lifetime", ["AR,CH=4h", "1h"])
    {'AR': '4h', 'CH': '4h', None: '1h'}
    """
    values: dict[str | None, Any] = {}
    for text in given:
        types, _, value = (part.strip() for part in text.rpartition("="))
        if "=" in types and "," in types:
            raise InputError(f"Repeat `{option}=` for each value, rather than list them: {text}.")
        for name in types.split(","):
            if (name.strip() or None) in values:
                raise InputError(f"`{option}=` has two values for {name or 'all types'}.")
            values[name.strip() or None] = (
                False if (option, value) == ("track_id", "none") else value
            )
    return values.get(None) if values.keys() <= {None} else values


def _summary(slices: "pd.DataFrame") -> str:
    from stes.detection.tracking.lineage import lifetimes
    from stes.model.times import Clock

    clock, tracks = Clock.of(slices["start"]), slices.drop_duplicates("id")
    times = clock.ticks(slices["start"]), clock.ticks(slices["end"])
    longest = lifetimes(slices["id"].to_numpy(), *times).max()
    return (
        f"{counted(len(tracks), 'track')} in {counted(len(slices), 'slice')}, lasting up to "
        f"{clock.say(longest)}; {counted(tracks['split_from'].count(), 'split')} and "
        f"{counted(tracks['merged_into'].count(), 'merge')}."
    )
