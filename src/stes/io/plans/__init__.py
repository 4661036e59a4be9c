"""Decide what a table is, from its contents as well as its names, before any of it is read.

`headerless` and `completing` first supply what a table leaves out. `kinds` and `row_kinds` tell
series, events and site tables apart. `series` and `events` each make a plan, which names the column
for each role, and `evidence` has the tests of contents that they share. `keys`, `wide` and
`variables` each plan a part of series. The user's options come first, then the provider's entry,
and then the evidence.
"""
