"""Frequent event graphs among events whose places and times are uncertain (Maciąg 2019).

A *possible world* gives each event one of its possible locations. An *event graph* is a weakly
connected component of the links in one world, and its *vertices* are events or microclusters. A
link runs from a *leader* to a later *follower*. A *pattern* is a connected directed graph whose
*nodes* are labelled with event types. An *embedding* maps a pattern's nodes to distinct vertices of
the same types, so that each edge falls on a link.

`worlds` turns the possible worlds into one weighted graph database, and `gspan` mines it.
"""

import lazy_loader

# What other packages may use is listed in `__init__.pyi`, and imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
