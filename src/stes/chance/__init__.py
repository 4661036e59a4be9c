"""Null models and multiple testing, written once for every method.

A null model makes surrogate data that breaks the one relation in question, and keeps everything
else. `multiple_testing` turns the comparison with surrogates into p-values, and into q-values that
allow for the search.
"""

import lazy_loader

# What other packages may use is listed in `__init__.pyi`, and imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
