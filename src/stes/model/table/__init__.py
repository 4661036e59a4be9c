"""This package defines the event table: a DataFrame with a row for each event or time slice.

`event_table` validates it. `Located` and `Instances` turn it into the arrays that the methods use.
"""

import lazy_loader

# What other packages may use is listed in `__init__.pyi`, and imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
