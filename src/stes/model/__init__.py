"""This package defines the two data models, and their time and space.

`matrix` holds `EventMatrix` (sites by regular time steps) and `table` the event table. `time` and
`space` hold clocks, time grids, distances and projections. Import from those four packages. This
one exports shared helpers: option checks, ragged arrays, name matching and missing-value codes.
"""

import lazy_loader

# What other packages may use is listed in `__init__.pyi`, and imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
