"""This package holds the infrastructure that the analysis methods run on.

It covers Numba compilation, SIMD vectors, the parallel map over threads or Dask, the memory limit,
progress bars, atomic file writes, and the errors and warnings that stes raises.
"""

import lazy_loader

# What other packages may use is listed in `__init__.pyi`, and imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
