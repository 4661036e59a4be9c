"""Speed beside the peers. `make bench` runs all; `make bench ONLY=similarity` runs one."""
