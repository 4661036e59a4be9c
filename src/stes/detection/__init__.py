"""Event detection: `detect` turns a series of observations and a rule into an `EventMatrix`.

`language` parses rules, `series` reads a series in tiles and resamples it to regular time steps,
`detectors` holds the alternatives to a threshold, and `streaming` detects events in observations as
they arrive.
"""

import lazy_loader

# What other packages may use is listed in `__init__.pyi`, and imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
