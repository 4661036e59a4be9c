"""Which sites of a network to keep, and how well the others' events are recovered from them."""
