"""Time: timestamps, dates in a CF calendar or plain numbers, and regular steps along them.

`Clock` turns any of these into numbers, `TimeGrid` lays equal steps along time, and `Axis` is the
stretch of a grid that a record covers.
"""

import lazy_loader

# What other packages may use is listed in `__init__.pyi`, and imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
