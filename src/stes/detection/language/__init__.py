"""The language of event rules: its syntax, its parser, and the binding of names to variables."""
