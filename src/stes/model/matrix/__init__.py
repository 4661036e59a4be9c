"""This package defines `EventMatrix`, the data model for events at sites in regular time steps.

Each cell is an event, no event or missing, and the cells are packed into bits. The modules `bits`
and `runs` work on such packed rows, 64 time steps at once.
"""

import lazy_loader

# What other packages may use is listed in `__init__.pyi`, and imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
