"""Which places behave alike? The event similarity of Xu and Beard, and all that builds on it.

`engine` computes similarities. On it stand `clustering`, `inference` (tests against chance),
`neighbors` (large grids, and classification), `timing` (lags and coincidence) and `streaming`.
"""

import lazy_loader

# What other packages may use is listed in `__init__.pyi`, and imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
