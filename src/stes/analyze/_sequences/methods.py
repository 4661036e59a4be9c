"""The methods paragraph of `sequences`."""

from collections.abc import Mapping
from typing import Any

from stes.report import Methods


def methods(settings: Mapping[str, Any]) -> Methods:
    """Describe the analysis, from the settings that it used."""
    sentences = [
        _linking(settings),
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
    if settings["surrogates"]:
        sentences.append(
            f"Each was compared with {settings['surrogates']:,} surrogates in which start times "
            "were permuted within types, with an empirical false discovery rate over the search."
        )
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
