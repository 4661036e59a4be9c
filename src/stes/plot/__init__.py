"""These functions plot the results of stes, each on a Matplotlib `Axes` or `Figure`."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
