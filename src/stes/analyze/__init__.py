"""Whole analyses: each function here answers one question, from files to a finding.

Each is also the command of the same name, with the same options and defaults, so a notebook, a
script and the command give the same answer.

A package such as `_compare` holds one analysis: its function, its options, its steps and the
sections of its report. Its `__init__.py` imports nothing heavy, so that the command's help is
quick. `core` is what all analyses run on, `options` holds the options that several take, and
`sites` the steps and sections that those about sites share.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
