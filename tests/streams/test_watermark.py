"""A mistyped time costs its own row and no other, and a true gap costs none."""

import numpy as np
import pandas as pd
import pytest

from stes.detection import Watermark
from stes.model.time import Clock


def kept(times, max_delay=0):
    clock = Clock.of(times)
    return Watermark.of(max_delay, clock).preview(clock.ticks(times))


@pytest.mark.parametrize("freq", ["10min", "D", "MS", "QS"])
@pytest.mark.parametrize("years", [1, 182])
@pytest.mark.parametrize("rows", [[0], [1], [2], [9], [9, 10], [9, 10, 11], [5, 7, 12]])
def test_a_wrong_year_costs_only_its_rows(freq, years, rows):
    times = pd.date_range("2020-01-01", periods=30, freq=freq).to_series()
    times.iloc[rows] += pd.DateOffset(years=years)
    assert np.flatnonzero(~kept(times)).tolist() == rows


@pytest.mark.parametrize("wrong", ["2020-01-25", "2020-02-10", "2020-11-10", "2002-01-10"])
def test_so_does_a_wrong_day_or_month(wrong):
    times = pd.date_range("2020-01-01", periods=60).to_series()
    times.iloc[9] = pd.Timestamp(wrong)
    assert np.flatnonzero(~kept(times)).tolist() == [9]


@pytest.mark.parametrize(
    ("times", "max_delay", "lost"),
    [
        ([2202, 2001, 2002, 2003], 0, [0]),
        ([1, 2, 3, 100, 9000, 101, 102], 0, [4]),
        ([1, 2, 3, 100, 1, 101, 102], 0, [4]),
        ([1, 2, 3, 101, 100, 102, 103], 2, []),
        ([1, 2, 3, 100, 200, 300, 400], 0, []),
        ([1, 2, 3, 3, 900, 3, 4, 4, 901, 4, 5], 0, [4, 8]),
        ([2020, 1002, 2022, 2023], 0, []),
    ],
)
def test_gaps_and_mistakes_together(times, max_delay, lost):
    assert np.flatnonzero(~kept(pd.Index(times), max_delay)).tolist() == lost
