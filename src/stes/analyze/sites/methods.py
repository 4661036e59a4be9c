"""The sentences that the methods paragraphs of all analyses of sites share."""

from collections.abc import Sequence

from stes.analyze.sites.report import rule
from stes.model.matrix import EventMatrix
from stes.model.time import Clock, time_grid_of, time_text
from stes.runtime import counted


def record(matrices: Sequence[EventMatrix]) -> str:
    """Say what the events are, and at how many sites and over what period they were found."""
    events = matrices[0]
    first, last = map(time_text, events.time[[0, -1]])
    length = "" if Clock.of(events.edges).numeric else f" of {time_grid_of(events.edges)}"
    return (
        f"Events were defined as {rule(matrices)} at {counted(len(events.sites), 'site')}, on "
        f"{counted(events.shape[1], 'step')}{length} from {first} to {last}."
    )


def similarity(measure: str, min_union: int) -> str:
    """Say how the similarity of two sites was measured."""
    name = "the Jaccard index of their event steps"
    if measure.lower() != "binary":
        name = f"the {measure.lower()} extension of the Jaccard index to event levels"
    return (
        f"The similarity of two sites was {name} (Xu and Beard 2021), over the steps observed at "
        f"both, for pairs with at least {counted(min_union, 'event step')} between them."
    )


def clustering(linkage: str, k: int, k_given: bool) -> str:
    """Say how the sites were clustered."""
    chosen = "" if k_given else ", the number with the highest mean silhouette (Rousseeuw 1987)"
    return (
        f"Sites were grouped by hierarchical clustering with {linkage.replace('ward', 'Ward’s')} "
        f"linkage on one minus the similarity, into {counted(k, 'cluster')}{chosen}."
    )
