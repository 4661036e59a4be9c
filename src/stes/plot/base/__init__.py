"""This package holds what all figures share: the style, base maps and shorelines."""
