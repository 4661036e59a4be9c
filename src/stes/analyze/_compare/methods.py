"""The methods paragraph of `compare`."""

from stes.analyze._compare.options import CompareOptions, SimilarityOptions
from stes.analyze._compare.report import Findings
from stes.analyze.sites import methods as sites
from stes.report import Methods
from stes.runtime import counted


def methods(found: Findings, scoring: SimilarityOptions, asked: CompareOptions) -> Methods:
    """Describe the steps that this comparison took."""
    sentences = [sites.record(found.matrices), sites.similarity(scoring.measure, asked.min_union)]
    if found.tolerance:
        sentences.append(
            f"Events up to {counted(found.tolerance, 'step')} apart counted as shared."
        )
    if found.lag:
        sentences.append(f"Sites were compared at a lag of {counted(abs(found.lag), 'step')}.")
    if len(found.clusters.labels) > 2:
        sentences.append(sites.clustering(found.clusters.method, found.clusters.k, found.k_given))
    if found.mantel:
        sentences.append(
            "The decline of similarity with distance was tested by a one-sided Mantel test on rank "
            "correlation (Mantel 1967)."
        )
    if asked.stability:
        sentences.append(
            f"Cluster stability was the mean Jaccard match over {asked.trials:,} bootstrap "
            "resamples of blocks of the record (Hennig 2007)."
        )
    if asked.significance:
        sentences.append(
            f"Each pair was tested against at least {asked.surrogates:,} surrogate records, at a "
            f"false discovery rate of {asked.max_q:g} (Benjamini and Hochberg 1995)."
        )
    if asked.within:
        sentences.append(
            "Timing was measured by event coincidence analysis (Donges et al. 2016) and event "
            "synchronisation (Quian Quiroga et al. 2002)."
        )
    return Methods(sentences)
