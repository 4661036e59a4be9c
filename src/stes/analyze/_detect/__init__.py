"""Where and when does a rule hold? Series into events."""

from typing import Any

from stes.analyze.core.declaration import files_of, spelled_out
from stes.analyze.core.execution import Execution
from stes.analyze.core.result import EventsResult
from stes.analyze.core.run import running
from stes.analyze.options.cases import CaseOptions, are_arff
from stes.analyze.options.detecting import DetectOptions, read_matrices
from stes.analyze.options.reading import AnyOptions, SeriesOptions


@spelled_out
def detect(
    data: Any,
    detecting: DetectOptions,
    reading: SeriesOptions,
    cases: CaseOptions,
    execution: Execution,
) -> EventsResult:
    """Find the events in series, by one or several rules, shapes or detectors.

    Parameters
    ----------
    data
        Series of the sites: files, a DataFrame or an xarray object. Or events that are already
        detected: one or several of `EventMatrix`, or files of them. Or ARFF files.

    Returns
    -------
    An `EventsResult`, whose `table` has a row for each event.
    """
    from stes.analyze._detect.steps import summaries

    with running("detect", data, detecting, reading, cases, execution) as run:
        if are_arff(files_of(data)):
            either = AnyOptions(**vars(reading), bins=detecting.bins)
            found = cases.read(data, either, detecting, run.client)
        else:
            found = read_matrices(data, reading, detecting, run.client)
        for line in summaries(found):
            run.say(line)
        return run.events_result(found)
