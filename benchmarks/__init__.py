"""Speed beside the peers. `make bench` runs all; `make bench ONLY=similarity` runs one."""

import sys
from pathlib import Path

TESTS = Path(__file__).parents[1] / "tests"

# The naive twins of the tests serve as baselines.
sys.path.append(str(TESTS))
