"""Which cascades recur? Frequent event graphs, among events that may be uncertain."""

from typing import Any

from stes.analyze._graphs.options import ChanceOptions, FurtherOptions, LinkOptions, SearchOptions
from stes.analyze.core.declaration import spelled_out
from stes.analyze.core.execution import SeededExecution
from stes.analyze.core.result import Result
from stes.analyze.core.run import running
from stes.analyze.options.reading import EventOptions


@spelled_out
def graphs(
    data: Any,
    links: LinkOptions,
    search: SearchOptions,
    chance: ChanceOptions,
    further: FurtherOptions,
    reading: EventOptions,
    execution: SeededExecution,
) -> Result:
    """Mine the cascades that recur among events whose place or time may be uncertain.

    A cascade is a small directed graph of event types, in which an edge leads to an event that
    follows nearby and soon. Each is tested against events that are shifted in time. Without
    `distance` or `within`, the scale with the strongest evidence is taken, and q allows for that.

    Parameters
    ----------
    data
        An event table, or files of events.

    Returns
    -------
    A `Result` with the table `graphs`, which has a row for each pattern, and any further tables
    that the options ask for.

    References
    ----------
    Maciąg (2019).
    """
    from stes.analyze._graphs.steps import Study

    search = search.with_default_top()
    with running("graphs", data, links, search, chance, further, reading, execution) as run:
        return run.result(Study.of(reading.read(data), links, search, chance, run).page(further))
