"""How often each test errs: false findings where there is nothing, and power on planted effects.

`make calibrate` runs every scenario, and `make calibrate ONLY=rules` those with that word.
"""
