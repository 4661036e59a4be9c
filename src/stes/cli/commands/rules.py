"""`stes rules`: which arrangements of events recur, and what do they predict?"""

from pathlib import Path
from typing import Annotated, Any

import typer

from stes import analyze
from stes.cli.options import options_of
from stes.cli.outputs import Folder, write_folder


@options_of(analyze.rules)
def command(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILES", help="ARFF, event tables, a file of intervals, or series."),
    ],
    output: Folder = Path("stes-rules"),
    **options: Any,
) -> None:
    """Mine which arrangements of events recur, and what they predict: patterns, rules, a report.

    From a table: stes rules patients.csv --min-support 0.2 --max-gap 30D -o out

    From series: stes rules daily.csv --when "wet: prcp >= 10" --shape "peak in flow" --period MS
    """
    write_folder(analyze.rules(files, **options), output)
