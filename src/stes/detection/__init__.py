"""Observations into events: `detect` turns a series and a rule into an `EventMatrix`.

`language` parses rules, `series` reads any series tile by tile onto regular steps, `detectors`
holds the alternatives to a threshold, and `streaming` does the same job on rows as they arrive.
"""

import lazy_loader

# What other packages may use is listed in `__init__.pyi`, and imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
