"""This module writes the methods paragraph of `stes sequences`."""

from collections.abc import Mapping
from typing import Any

from stes.report import Methods


def methods(settings: Mapping[str, Any], choice: str, null_model: str) -> Methods:
    """Describe the analysis, from its settings and the sentences on its scale and its strata."""
    sentences = [
        _linking(settings),
        choice,
        f"Sequences of event types were scored by the {settings['participation']} participation "
        "index (Aydin et al. 2020).",
    ]
    if settings["worlds"]:
        sentences.append(
            f"The index was averaged over {settings['worlds']:,} possible worlds of the uncertain "
            "places and times (Maciąg 2019)."
        )
    if settings["trials"]:
        sentences.append(
            f"They were found without thresholds, in {settings['trials']:,} random subsamples of "
            f"{settings['ratio']:.0%} of the links."
        )
    if settings["confirm_after"] is not None:
        sentences.append(
            f"They were found in the events before {settings['confirm_after']}. All that is "
            "reported of them comes from the later events."
        )
    if null_model:
        sentences += [
            f"They were tested on {settings['surrogates']:,} surrogates of a time-stratified "
            "case-crossover design (Janes et al. 2005).",
            null_model,
            "One type was shifted at a time, and the largest p was taken. Pairs were judged by "
            "their links, and longer sequences by their chains if their shorter parts passed. q "
            "is the family-wise error rate over the search (Westfall and Young 1993).",
        ]
    return Methods(sentences)


def _linking(settings: Mapping[str, Any]) -> str:
    if settings["buffer"] is None:
        return (
            f"An event followed another if it was within {settings['distance']} of it and began "
            f"later, by at most {settings['within']}."
        )
    return (
        f"A region followed another if its head window (the first {settings['head']:.0%} of its "
        f"life) met the other’s tail window (the last {settings['tail']:.0%}, buffered by "
        f"{settings['buffer']} and kept for {settings['tail_validity']})."
    )
