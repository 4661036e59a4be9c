"""Links between evolving regions, by the overlap of their tails and heads."""
