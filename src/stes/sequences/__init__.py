"""What follows what, nearby? The spatiotemporal event sequences of Aydin and others.

`search` scores sequences by their participation index, `inference` tests them against chance, and
`evidence` lists the chains of events behind them.
"""

import lazy_loader

# What other packages may use is listed in `__init__.pyi`, and imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
