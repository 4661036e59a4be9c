"""Read files as series or event tables, and write results to files.

`tables` and `times` parse cells and dates. `series`, `events`, `netcdf` and `arff` hold the
readers, and `providers` handles the formats of particular data providers.
"""

import lazy_loader

# What other packages may use is listed in `__init__.pyi`, and imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
