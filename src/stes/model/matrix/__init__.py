"""`EventMatrix`: sites by regular time steps, where a cell is an event, no event or missing.

The cells are packed into bits. `bits` and `runs` work on such rows, 64 steps at a time.
"""

import lazy_loader

# What other packages may use is listed in `__init__.pyi`, and imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
