"""The search for frequent interval patterns, and the rules and contrasts among them."""
