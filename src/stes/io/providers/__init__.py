"""Handle the file formats and conventions of particular data providers.

`providers.toml` declares what is particular to each provider, `entries` defines its fields, and
`adapting` applies it to a table. `steps` has the few repairs that need code.
"""
