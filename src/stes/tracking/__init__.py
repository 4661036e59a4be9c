"""Object tracking: `track` follows regions through time, across splits and merges.

`grids` finds the regions in a gridded field, and `reports` takes them from a table of reports.
"""

import lazy_loader

# What other packages may use is listed in `__init__.pyi`, and imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
