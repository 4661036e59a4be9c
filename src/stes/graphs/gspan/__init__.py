"""Frequent subgraph mining by gSpan (Yan and Han 2002), for directed, weighted graphs."""
