"""What is likely next, and where? A self-exciting forecast, with its skill on later events."""

from typing import Any

from stes.analyze._forecast.options import ForecastOptions
from stes.analyze.core.declaration import spelled_out
from stes.analyze.core.execution import SeededExecution
from stes.analyze.core.result import Result
from stes.analyze.core.run import running
from stes.analyze.options.reading import EventOptions


@spelled_out
def forecast(
    data: Any, asked: ForecastOptions, reading: EventOptions, execution: SeededExecution
) -> Result:
    """Map the events to expect in the next period, and measure how well such forecasts do.

    Parameters
    ----------
    data
        An event table, or files of events.

    Returns
    -------
    A `Result` with the tables `forecast` (each cell's expected events), `skill`, `periods` and
    `calibration` (the backtest), and `excitation` (which types excite which). It also writes the
    map as `forecast.nc` and `forecast.gpkg`.

    References
    ----------
    Hawkes (1971).
    """
    from stes.analyze._forecast.steps import study

    with running("forecast", data, asked, reading, execution) as run:
        return run.result(study(reading.read(data), asked, run))
