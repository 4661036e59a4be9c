"""Which sites should be kept? A choice of sites, with what is lost without the others."""

from typing import Any

from stes.analyze._select.options import SelectOptions
from stes.analyze.core.declaration import spelled_out
from stes.analyze.core.execution import SeededExecution
from stes.analyze.core.result import Result
from stes.analyze.core.run import running
from stes.analyze.options.detecting import DetectOptions
from stes.analyze.options.reading import SeriesOptions


@spelled_out
def select(
    data: Any,
    detecting: DetectOptions,
    reading: SeriesOptions,
    asked: SelectOptions,
    execution: SeededExecution,
) -> Result:
    """Choose the sites to keep, and say how many of the others' events could still be recovered.

    The report is a brief for a manager. For a grid, it proposes where to put gauges.

    Parameters
    ----------
    data
        Series of the sites: files, a DataFrame or an xarray object. Or an `EventMatrix` or its
        file, from which less can be recovered than from the values.

    Returns
    -------
    A `Result` with the tables `selection`, which says what becomes of each site; `curve`, which has
    the skill for every number kept; and `faults`, from the check of each site.

    Examples
    --------
    >>> import stes
    >>> result = stes.analyze.select(stes.datasets.gauge_network(), when=">= 20", keep=4)
    >>> result.tables["selection"].query("status == 'kept'")["region"].nunique()
    4
    """
    from stes.analyze._select.steps import study

    with running("select", data, detecting, reading, asked, execution) as run:
        return run.result(study(data, reading, detecting, asked, run))
