"""The `stes` command: options in, one call to `stes.analyze`, summary out.

`commands` has a file for each command, `options` builds a command's options from its function's
signature, and `demos` holds the jobs of `stes demo`.
"""
