"""At what distance and delay do events follow one another? The near-repeat table."""

from typing import Any

from stes.analyze._scales.options import BandOptions, PairOptions
from stes.analyze._sequences.options import RegionOptions
from stes.analyze.core.declaration import spelled_out
from stes.analyze.core.execution import SeededExecution
from stes.analyze.core.result import Result
from stes.analyze.core.run import running
from stes.analyze.options.reading import EventOptions


@spelled_out
def scales(
    data: Any,
    banding: BandOptions,
    pair: PairOptions,
    regions: RegionOptions,
    reading: EventOptions,
    execution: SeededExecution,
) -> Result:
    """Find at what distances and delays each type of event follows another more than by chance.

    With `leader` and `follower`, also score one type as a warning of the other. Its alarms reach
    as far as the earlier events suggest, or for regions as `buffer` and `tail_validity` say.

    Parameters
    ----------
    data
        An event table or files of events.

    Returns
    -------
    A `Result` with the tables `scales` and `reach`, `excess` for the strongest or the named pair,
    and `skill` for a named pair.

    References
    ----------
    Knox (1964).
    """
    from stes.analyze._scales.steps import study

    with running("scales", data, banding, pair, regions, reading, execution) as run:
        return run.result(study(reading.read(data), banding, pair, regions, run))
