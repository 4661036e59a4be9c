"""Events into links: which event follows which, nearby and soon, as a `FollowGraph`.

`points` and `regions` link the two kinds of event. `worlds` lists or samples the possible worlds of
events whose place or time is uncertain.
"""

import lazy_loader

# What other packages may use is listed in `__init__.pyi`, and imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
