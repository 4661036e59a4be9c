"""This package handles timestamps, CF-calendar dates, numeric times and regular time steps.

`Clock` turns any kind of time into numbers, `TimeGrid` divides time into regular steps, and `Axis`
is the part of a time grid that a record covers.
"""

import lazy_loader

# What other packages may use is listed in `__init__.pyi`, and imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
