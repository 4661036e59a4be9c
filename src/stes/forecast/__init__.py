"""At what scale do events follow one another, and what is likely next, and where?

`scales` is the near-repeat table of every pair of types. The other modules fit a self-exciting
model, in which each event raises the rate of later events nearby, and forecast from it.
"""

import lazy_loader

# What other packages may use is listed in `__init__.pyi`, and imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
