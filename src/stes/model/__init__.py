"""The two data models, and the time and space that they lie in.

`matrix` holds `EventMatrix` (sites by regular steps) and `table` the event table. `time` and
`space` hold clocks, time grids, distances and projections. Import from those four packages. This
one exports what they and the methods share: checks of options, ragged arrays, and users' spellings.
"""

import lazy_loader

# What other packages may use is listed in `__init__.pyi`, and imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
