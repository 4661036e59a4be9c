"""Similarity of sites' event sequences (Xu and Beard), and the analyses that build on it.

`engine` computes the similarities. `clustering`, `inference` (significance tests), `neighbors`
(large grids and classification), `timing` (lags, coincidence and precursors), `networks` and
`streaming` use them.
"""

import lazy_loader

# What other packages may use is listed in `__init__.pyi`, and imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
