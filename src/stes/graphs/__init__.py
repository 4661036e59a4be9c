"""Which cascades recur among uncertain events? The frequent event graphs of Maciąg.

`worlds` turns the possible worlds into one weighted graph database, and `gspan` mines it.
"""

import lazy_loader

# What other packages may use is listed in `__init__.pyi`, and imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
