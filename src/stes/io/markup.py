"""Write XML that stays well-formed whatever characters users' labels contain."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import networkx as nx

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def well_formed(xml: str) -> str:
    """Replace the characters that XML forbids, even when escaped, with U+FFFD.

    Parameters
    ----------
    xml
        Serialized XML or SVG. The usual XML writers let such characters pass.

    Returns
    -------
    The same text with each forbidden character replaced.
    """
    return _NOT_XML.sub("\N{REPLACEMENT CHARACTER}", xml)


def write_graphml(graph: "nx.Graph", path: Path) -> None:
    """Write a graph as GraphML, which NetworkX, igraph and Gephi can read.

    Parameters
    ----------
    graph
        The NetworkX graph to write.
    path
        The file to create or overwrite.
    """
    import networkx as nx

    path.write_text(well_formed("\n".join(nx.generate_graphml(graph))) + "\n", encoding="utf-8")
