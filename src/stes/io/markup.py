"""XML that stays well formed whatever users' names hold."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import networkx as nx

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def well_formed(xml: str) -> str:
    """Replace the characters that XML forbids even when escaped, and that its writers let pass."""
    return _NOT_XML.sub("\N{REPLACEMENT CHARACTER}", xml)


def write_graphml(graph: "nx.Graph", path: Path) -> None:
    """Write a graph in the format that NetworkX, igraph and Gephi read."""
    import networkx as nx

    path.write_text(well_formed("\n".join(nx.generate_graphml(graph))) + "\n", encoding="utf-8")
