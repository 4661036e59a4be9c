"""This package handles planar and spherical coordinates, distances, projections and geometries."""

import lazy_loader

# What other packages may use is listed in `__init__.pyi`, and imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
