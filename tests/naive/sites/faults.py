"""A naive reference version of the likeliest sequence of states, which tries every sequence."""

import itertools


def likeliest_states(evidence, switch_cost, end_cost):
    """`evidence[state][block]` is a log-likelihood. State 0 is free at the ends of the record."""

    def total(path):
        switches = sum(one != other for one, other in itertools.pairwise(path))
        gains = sum(evidence[state][block] for block, state in enumerate(path))
        return gains - switch_cost * switches - end_cost * (bool(path[0]) + bool(path[-1]))

    return list(max(itertools.product(range(len(evidence)), repeat=len(evidence[0])), key=total))
