"""What follows what, nearby? Sequences of event types, among points or evolving regions."""

from typing import Any

from stes.analyze._sequences.options import (
    FurtherOptions,
    PointOptions,
    RegionOptions,
    SearchOptions,
    StrengthOptions,
    TrialOptions,
    WorldOptions,
)
from stes.analyze.core.declaration import spelled_out
from stes.analyze.core.execution import SeededExecution
from stes.analyze.core.result import Result
from stes.analyze.core.run import running
from stes.analyze.options.reading import EventOptions


@spelled_out
def sequences(
    data: Any,
    points: PointOptions,
    regions: RegionOptions,
    strength: StrengthOptions,
    search: SearchOptions,
    thinning: TrialOptions,
    further: FurtherOptions,
    reading: EventOptions,
    uncertain: WorldOptions,
    execution: SeededExecution,
) -> Result:
    """Mine which event types follow which, nearby and soon, and compare that with chance.

    Points are linked by `distance` and `within`, which by default are taken from the data. Evolving
    regions need `buffer` and `tail_validity`.

    Parameters
    ----------
    data
        An event table or files of events. Or events that are already linked: a `FollowGraph`, or
        the file that it was saved to.

    Returns
    -------
    A `Result` with the tables `sequences`, `trials` and `links` (up to a million), and the chains
    of events if asked.

    References
    ----------
    Aydin et al. (2020).
    """
    from stes.analyze._sequences.linking import link
    from stes.analyze._sequences.steps import Study

    groups = points, regions, strength, search, thinning, further, reading, uncertain, execution
    with running("sequences", data, *groups) as run:
        linked, scale = link(data, reading, points, regions, uncertain.worlds, run)
        return run.result(Study(strength, search, thinning, further, scale, run).page(linked))
