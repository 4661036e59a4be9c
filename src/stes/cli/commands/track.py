"""`stes track`: a grid, or untracked reports, into an event table of evolving regions."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from stes.cli.job import Scheduler, connected, keep_inputs, noting
from stes.cli.options.detecting import DetectOptions
from stes.cli.options.groups import given
from stes.cli.options.reading import AnyOptions
from stes.cli.options.tracking import RuleOptions, TrackOptions
from stes.cli.talk import say
from stes.runtime import InputError, counted

if TYPE_CHECKING:
    import pandas as pd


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
    from stes.io import check_table_path, write_table
    from stes.tracking import track

    check_table_path(output)
    keep_inputs(output, files)
    arguments = tracking.arguments()
    with noting(), connected(scheduler) as client:
        if given(rules) or _holds_grid(files[0]):
            data = reading.series.read_grid(files)
        else:
            data = reading.events.read(files)
        when = DetectOptions(**vars(rules)).detect(data, client) if given(rules) else None
        table = track(data, when, **arguments, client=client)
        for kind, slices in table.groupby("type", sort=False):
            say(f'"{kind}": {_summary(slices)}')
        write_table(table, output)
    if str(output) != "-":
        following = " Next: stes sequences, with a --buffer and a --tail-validity."
        say(f"Wrote {output}.{following if len(table) else ''}")


def _holds_grid(path: Path) -> bool:
    """Whether a file, or those of a folder or pattern, are NetCDF or Zarr."""
    from stes.io import expand, opening

    try:
        return all(map(opening.is_netcdf, expand(path, opening.SUFFIXES)))
    except InputError:
        return False


def _summary(slices: "pd.DataFrame") -> str:
    from stes.model.time import Clock
    from stes.tracking import lifetimes

    clock, tracks = Clock.of(slices["start"]), slices.drop_duplicates("id")
    times = clock.ticks(slices["start"]), clock.ticks(slices["end"])
    longest = lifetimes(slices["id"].to_numpy(), *times).max()
    return (
        f"{counted(len(tracks), 'track')} in {counted(len(slices), 'slice')}, lasting up to "
        f"{clock.say(longest)}; {counted(tracks['split_from'].count(), 'split')} and "
        f"{counted(tracks['merged_into'].count(), 'merge')}."
    )
