"""`stes track` turns a grid, or untracked reports, into the tracks of evolving regions."""

from pathlib import Path
from typing import Annotated, Any

import typer

from stes import analyze
from stes.analyze import TracksResult
from stes.cli.options import options_of
from stes.cli.outputs import write_events, write_folder


def _check_output(path: Path) -> Path:
    from stes.io import check_table_path

    if not TracksResult.is_folder(path):
        check_table_path(path)
    return path


@options_of(analyze.track)
def command(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILES", help="A grid (NetCDF or Zarr), or reports.")
    ],
    output: Annotated[
        Path,
        typer.Option(
            "-o",
            "--output",
            metavar="PATH",
            help="A folder, for the report, the tables and a label mask. Or a file for the time "
            "slices alone: .csv, .tsv, .parquet, .geojson, .gpkg, or - for standard output.",
            callback=_check_output,
        ),
    ] = Path("-"),
    **options: Any,
) -> None:
    """Follow the regions of a grid, or reports of regions, through time."""
    result = analyze.track(files, **options)
    if TracksResult.is_folder(output):
        write_folder(result.report, output)
    else:
        following = ". Next: stes sequences, with a --buffer and a --tail-validity."
        write_events(result, output, following if len(result.table) else ".")
