"""What every method runs on, and none of what it computes.

Numba compilation and SIMD vectors, the parallel map over threads or Dask, the memory limit,
progress, atomic files, and the errors and warnings that stes raises.
"""

import lazy_loader

# What other packages may use is listed in `__init__.pyi`, and imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
