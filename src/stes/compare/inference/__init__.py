"""Tests of similarity: pairs against surrogates, and the Mantel test against distance."""
