"""Did the events change? Two periods of a record, or a model against observations."""

from typing import Any

from stes.analyze._change.options import ChangeOptions
from stes.analyze.core.declaration import spelled_out
from stes.analyze.core.execution import SeededExecution
from stes.analyze.core.result import Result
from stes.analyze.core.run import running
from stes.analyze.options.detecting import DetectOptions
from stes.analyze.options.reading import SeriesOptions


@spelled_out
def change(
    data: Any,
    detecting: DetectOptions,
    reading: SeriesOptions,
    asked: ChangeOptions,
    execution: SeededExecution,
) -> Result:
    """Test whether events changed between two periods, or differ between a model and observations.

    It compares their rate, duration and intensity at each site and over all sites, and the sites'
    similarities. Two sources are read and detected with the same options.

    Parameters
    ----------
    data
        Series of the sites: files, a DataFrame or an xarray object. Or detected events.

    Returns
    -------
    A `Result` with the tables `change`, as from `stes.change`; `overall`, for all sites together;
    and `yearly`, with each year's pooled values.

    Examples
    --------
    >>> import stes
    >>> rain = stes.datasets.gauge_network(sites=8, years=20)
    >>> result = stes.analyze.change(rain, when=">= 20", split=2011)
    >>> bool((result.tables["overall"]["q"] <= 0.05).any())
    False
    """
    from stes.analyze._change.steps import study

    with running("change", data, detecting, reading, asked, execution) as run:
        return run.result(study(data, reading, detecting, asked, run))
