import numpy as np
import pytest
from compare.made_events import as_lists, dated, random_events
from naive.sites import similarity as naive

from stes import EventMatrix, InputError
from stes.compare.timing.lags import best_lag


@pytest.mark.parametrize("measure", ["binary", "ratio"])
@pytest.mark.parametrize(("steps", "min_union"), [(12, 1), (12, 6), (130, 1)])
def test_the_best_lag_equals_its_twin(measure, steps, min_union):
    events = random_events(steps, 6, steps)
    cells, lags = as_lists(events), [0, 1, -1, 2, -2, 3, -3]
    options = {"measure": measure, "min_union": min_union}
    scan = np.array([naive.similarity(cells, cells, lag=lag, **options) for lag in lags])
    found = best_lag(events, 3, **options)
    for pair in np.ndindex(6, 6):
        values, expected = scan[:, *pair].round(12), (np.nan, np.nan)
        if not np.isnan(values).all():
            expected = lags[np.nanargmax(values)], np.nanmax(values)
        result = found.lag.values[pair], found.similarity.values[pair]
        assert result == pytest.approx(expected, nan_ok=True)


def test_a_flood_is_seen_travelling_downstream():
    source = np.random.default_rng(0).random(500) < 0.1
    events = dated(EventMatrix.from_array([source[5:], source[3:-2], source[:-5]]))
    found = best_lag(events, "1W")
    assert found.lag.values.tolist() == [[0, 2, 5], [-2, 0, 3], [-5, -3, 0]]
    assert (found.similarity == 1).all()
    chosen = best_lag(events.select([0]), ["2D", 5, -1], other=events.select([1, 2]))
    assert chosen.lag.values.tolist() == [[2, 5]]


def test_no_lags_are_refused():
    with pytest.raises(InputError, match="at least one lag"):
        best_lag(random_events(0, 2, 9), [])
