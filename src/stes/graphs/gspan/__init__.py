"""Frequent subgraph mining by gSpan (Yan and Han 2002), for directed, weighted graphs.

gSpan names each pattern by its *minimum DFS code*, and grows it one edge at a time by *rightmost
extension*. A pattern's *embedding list* records where it occurs in the graph database. Patterns
have *nodes* and *edges*; the graphs of the database have *vertices* and *links*.
"""
