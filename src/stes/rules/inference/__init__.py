"""Test rules against chance, by permuting labels or shifting events, and mark redundant rules."""
