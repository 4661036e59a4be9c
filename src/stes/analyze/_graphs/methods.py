"""The methods paragraph of `graphs`."""

import pandas as pd

from stes.analyze._graphs.options import LinkOptions, SearchOptions
from stes.report import Methods

_SUPPORTS = {
    "component": "the share of the event graphs that contain it",
    "participation": "the smallest share, over its nodes, of a type’s events that take part in it",
}


def methods(patterns: pd.DataFrame, links: LinkOptions, search: SearchOptions) -> Methods:
    """Describe how these patterns were mined."""
    samples = patterns.attrs["samples"]
    worlds = f"{samples:,} sampled possible worlds" if samples else "all possible worlds"
    merging = (
        f"Events of one type within {links.merge_distance} and {links.merge_within} of each other "
        f"were merged into microclusters ({links.merge_method} method)."
    )
    size = f" of up to {search.max_edges} edges" if search.max_edges else ""
    return Methods(
        [
            merging if links.merge_distance is not None else "",
            f"An event was linked to each later event within {links.distance} and {links.within}, "
            "and each connected group of events formed an event graph (Maciąg 2019).",
            f"Frequent subgraphs{size} were mined by gSpan (Yan and Han 2002).",
            f"A pattern’s support was {_SUPPORTS[patterns.attrs['support']]}, averaged over "
            f"{worlds}.",
        ]
    )
