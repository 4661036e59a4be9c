"""Jobs that would run away are refused, and long durations are understood."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

import stes
from stes.model.time import DAY, Clock

GAUGES = pd.DataFrame(np.ones((1826, 40)), pd.date_range("2015", periods=1826))


def test_steps_of_seconds_over_years_are_refused_before_they_are_made():
    tracemalloc.start()
    with stes.set_memory_budget("2GB"), pytest.raises(stes.LimitError, match="31,536,001 steps"):
        stes.detect(GAUGES, ">= 1", step="5s", how="sum")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6


@pytest.mark.filterwarnings("ignore::stes.StesWarning")
def test_the_estimate_for_short_steps_is_near_their_true_peak(monkeypatch):
    estimates = []
    monkeypatch.setattr(
        "stes.detection.series.resampling.fits_in_memory", lambda size, *_: estimates.append(size)
    )
    monkeypatch.setenv("NUMBA_NUM_THREADS", "1")
    tracemalloc.start()
    stes.detect(GAUGES, ">= 1", step="30s", how="sum")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert 0.5 < estimates[0] / peak < 2


@pytest.mark.parametrize("days", [400_000, 1_000_000])
def test_a_duration_of_centuries_is_understood(days):
    assert Clock("timestamp").duration("within", f"{days}D") == days * DAY
    table = pd.DataFrame({"type": ["a", "b"], "x": 0.0, "y": 0.0})
    table["start"] = np.array(["1200-01-01", "2100-01-01"], "datetime64[us]")
    found = stes.mine_sequences(stes.follow_points(table, distance=1, within=f"{days}D"))
    assert len(found) == 1


def test_a_duration_beyond_all_dates_is_called_too_long():
    with pytest.raises(stes.InputError, match="at most 100,000 years"):
        Clock("timestamp").duration("within", "99999999999999999999D")
