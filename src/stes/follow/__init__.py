"""Events into follow links and sampled worlds."""
