"""Plain, slow twins of the algorithms. They import nothing from stes."""
