"""The options that the sequence miners share."""

from dataclasses import dataclass
from typing import Any, Literal, Self, TypeAlias

import numpy as np

from stes.follow import FollowGraph, Links
from stes.model import NEARLY, choice, least_count, share, whole_or_none
from stes.runtime import Bools, InputError, Ints, warn
from stes.sequences.search.focus import Focus
from stes.sequences.search.levelwise import Query
from stes.sequences.search.versions import Population

Participation: TypeAlias = Literal["exact", "forward"]


@dataclass(frozen=True)
class Strength:
    """Which links count."""

    min_strength: float
    strongest: float

    @classmethod
    def of(cls, graph: FollowGraph, min_strength: float, strongest: float) -> Self:
        """From the options of the same names."""
        if not isinstance(graph, FollowGraph):
            raise InputError(
                f"Expected a FollowGraph, not {type(graph).__name__}. "
                "Get one from follow_points or follow_regions."
            )
        rule = cls(share("min_strength", min_strength), share("strongest", strongest, zero=False))
        if graph.kind == "points" and rule.strongest < 1:
            warn("Links between points are all equally strong, so `strongest=` keeps them all.")
        return rule

    def kept(self, links: Links) -> Links:
        """The links that count. Those that tie with the weakest of the strongest all do."""
        least, total = self.min_strength * NEARLY, len(links.strengths)
        if self.strongest < 1 and total:
            weaker = total - least_count(self.strongest, total)
            least = max(least, np.partition(links.strengths, weaker)[weaker])
        if least == 0:
            return links
        return some_links(links, links.strengths >= least)


def some_links(links: Links, rows: Bools | Ints) -> Links:
    """The links at some rows."""
    return Links(links.leaders[rows], links.followers[rows], links.strengths[rows])


def population_of(graph: FollowGraph) -> Population:
    """A graph's instances, by type."""
    return Population.of(graph.instances.rows.type_names, graph.instances.types)


def is_exact(participation: str) -> bool:
    """Check the option `participation`."""
    return choice("participation", participation, ("exact", "forward")) == "exact"


def query_of(
    type_names: tuple[str, ...],
    *,
    min_participation: float | None,
    top: int | None,
    max_length: int | None,
    participation: str,
    closed: bool,
    max_sequences: int | None,
    **focus: Any,
) -> Query:
    """Check the options of a search."""
    least = 0.0 if min_participation is None else share("min_participation", min_participation)
    return Query(
        exact=is_exact(participation),
        max_length=whole_or_none("max_length", max_length, least=2),
        floors=(least * NEARLY,),
        top=whole_or_none("top", top),
        focus=Focus.of(type_names, **focus),
        closed=bool(closed),
        max_sequences=whole_or_none("max_sequences", max_sequences),
        advice="Raise `min_participation=`, ask for the `top=` few, lower `max_length=`, or focus "
        "with `start_with=` or `end_with=`.",
    )
