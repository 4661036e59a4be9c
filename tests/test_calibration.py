"""A few seeded runs of each scenario of `make calibrate`, to catch a test gone wrong."""

import pytest
from scipy.stats import binom

from calibration.harness import outcome, scenarios


@pytest.mark.parametrize("name", [name for name, each in scenarios().items() if each.quick_runs])
def test_the_first_runs_agree_with_the_bound(name):
    scenario = scenarios()[name]
    runs = scenario.quick_runs
    count = sum(outcome(name, seed) for seed in range(runs))
    assert binom.sf(count - 1, runs, scenario.most) > 0.01
    assert binom.cdf(count, runs, scenario.least) > 0.015
