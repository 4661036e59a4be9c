"""Test graph patterns against chance, by the time-stratified case-crossover design.

An event *stands at* a node of a pattern if some embedding has it there. A *referent* is an event
at one of the other times to which the null model may shift it. Each node is tested by comparing
how often events stand at it with how often their referents would, among the unmoved events.
"""
