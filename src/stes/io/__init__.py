"""Files into the two data models, and results back into files.

`tables` and `times` read cells and dates. `series`, `events`, `netcdf` and `arff` hold the readers,
and `providers` what is particular to each agency.
"""

import lazy_loader

# What other packages may use is listed in `__init__.pyi`, and imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
