"""A figure for every result. Each function takes and returns a Matplotlib `Axes` or `Figure`."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
