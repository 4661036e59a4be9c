"""Which sites behave alike? Similarities, clusters and tests for a network of sites."""

from typing import Any

from stes.analyze._compare.options import CompareOptions, SimilarityOptions
from stes.analyze.core.declaration import spelled_out
from stes.analyze.core.execution import SeededExecution
from stes.analyze.core.result import Result
from stes.analyze.core.run import running
from stes.analyze.options.detecting import DetectOptions
from stes.analyze.options.reading import SeriesOptions


@spelled_out
def compare(
    data: Any,
    detecting: DetectOptions,
    reading: SeriesOptions,
    scoring: SimilarityOptions,
    asked: CompareOptions,
    execution: SeededExecution,
) -> Result:
    """Tell which sites behave alike: the similarity of every pair, and clusters of sites.

    By default the similarity of two sites is the Jaccard index of their event steps. The summary
    says whether the sites form groups, a gradient or nothing, and which have a fault.

    Parameters
    ----------
    data
        Series of the sites: files, a DataFrame or an xarray object. Or events that are already
        detected: one or several of `EventMatrix`, or files of them.

    Returns
    -------
    A `Result` with the tables `similarity`, `clusters`, `site_summary`, `faults` and
    `shifted_sites`, and one more for each further question that the options ask.

    References
    ----------
    Xu and Beard (2021), section 2.

    Examples
    --------
    >>> import stes
    >>> result = stes.analyze.compare(stes.datasets.gauge_network(), when=">= 20")
    >>> result.tables["clusters"]["cluster"].nunique()
    4
    """
    from stes.analyze._compare.steps import Study, refuse_too_many
    from stes.analyze.sites.checking import Network

    with running("compare", data, detecting, reading, scoring, asked, execution) as run:
        network = Network.read(data, reading, detecting, run.client, scoring.measure)
        refuse_too_many(len(network.matrices[0].sites))
        return run.result(Study(network.checked(run, asked.realign), scoring, asked, run).page())
