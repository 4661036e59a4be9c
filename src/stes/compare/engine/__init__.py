"""The similarity engine, which counts and scores the events that pairs of sites share.

A site's record is a *packed row*: one bit for each time step, 64 steps to a *word*. A site-by-site
result is computed in *tiles*, which are rectangular blocks of its rows and columns.
"""
