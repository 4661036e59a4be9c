"""The level-wise (Apriori) search for sequences, scored in many graphs at once.

A *version* is one of several follow graphs on the same instances: the observed graph, a
resampling trial, a possible world or a surrogate. A *position* is a place in a sequence, and a
*step* joins two consecutive positions. The *index* is the participation index.
"""
