"""Which types excite which, with the others held fixed.

A forecast must also foresee the offspring of events that have not happened yet, so its weights mix
direct and indirect effects. Here the self-exciting model is fitted in continuous time instead.
"""
