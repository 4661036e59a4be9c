"""Which arrangements in time recur? The interval patterns and temporal rules of Pray and Ruiz.

`cases` prepares the data, `mining` finds frequent patterns and rules, and `matching` counts given
patterns in new cases.
"""

import lazy_loader

# What other packages may use is listed in `__init__.pyi`, and imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
