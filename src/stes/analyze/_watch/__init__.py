"""What is happening now? This analysis finds alerts, events and similarities in arriving rows."""

from typing import Any

from stes.analyze._watch.options import RowOptions, StreamOptions, WatchOptions
from stes.analyze.core.declaration import files_of, spelled_out


@spelled_out
def watch(data: Any, options: StreamOptions, reading: RowOptions, asked: WatchOptions) -> str:
    """Follow rows as they arrive, and write alerts, events and similarities as JSON lines.

    An event's onset is written as soon as it is certain, and the event once later rows cannot
    change it. To feed a stream from Python objects, use `stes.SimilarityStream`.

    Parameters
    ----------
    data
        The file of rows, or None for standard input: a wide or long table in time order, under a
        header.

    Returns
    -------
    A line that says what was read, written and left out.
    """
    from stes.analyze._watch.steps import follow

    return follow(next(iter(files_of(data)), None), options, reading, asked)
