"""The parts of the self-exciting (Hawkes) model, which both the forecast and its test use.

An event's rate is a weighted sum of *components*. Each is the number of earlier events of one type
within one *window* of time, spread over the cells of a grid by one *footprint*.
"""
