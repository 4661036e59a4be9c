"""Sites that are sampled on different schedules, aggregated to common steps."""

import numpy as np
import pandas as pd
import pytest

import stes
from stes import InputError, StesWarning


def logger(start, freq, value, days=14):
    end = pd.Timestamp("2020-01-06") + pd.Timedelta(days=days)
    return pd.Series(value, pd.date_range(f"2020-01-06 {start}", end, freq=freq, inclusive="left"))


@pytest.mark.parametrize(
    "schedule",
    [("00:00", "1h", 1.0), ("00:07", "1h", 1.0), ("00:30", "2h", 2.0), ("07:00", "D", 24.0)],
)
def test_each_site_is_complete_by_its_own_schedule(schedule):
    frame = pd.DataFrame({"fast": logger("00:00", "15min", 0.25), "own": logger(*schedule)})
    frame.loc[logger(*schedule).index[-1], "own"] = np.nan
    with pytest.warns(StesWarning) as notes:
        events = stes.detect(frame, ">= 1", step="1D", how="sum")
    np.testing.assert_array_equal(events.to_array(), [[24] * 14, [24] * 13 + [np.nan]])
    assert "own sampling interval" in str(notes[0].message)


def test_weekly_samples_on_different_weekdays_fill_their_weeks():
    frame = pd.DataFrame({day: logger("", f"W-{day}", 2.0, 91) for day in ("MON", "TUE", "WED")})
    with pytest.warns(StesWarning, match="own sampling interval"):
        assert stes.detect(frame, ">= 1", step="W").is_event().all()


def test_a_few_scattered_hours_are_still_no_whole_day():
    frame = pd.DataFrame({"whole": logger("00:00", "h", 1.0), "few": logger("", "D", 1.0, 4)})
    with pytest.warns(StesWarning, match="incomplete"):
        assert stes.detect(frame, ">= 1", step="1D", how="sum").is_missing()[1].all()


def test_a_stream_keeps_the_schedules_through_a_checkpoint(tmp_path):
    frame = pd.DataFrame({"fast": logger("", "15min", 0.25), "own": logger("", "h", 1.0)})
    stream = stes.SimilarityStream(">= 24", step="1D", how="sum", min_union=14)
    stream.update(frame[:500])
    stream.save(tmp_path / "saved")
    stream = stes.SimilarityStream.load(tmp_path / "saved")
    stream.update(frame[500:].assign(late=np.nan))
    assert stream.similarity().loc["fast", "own"] == 1


@pytest.mark.parametrize("times", [[20200130, 20200131, 20200201], [202011, 202012, 202101]])
def test_dates_written_as_numbers_are_not_taken_as_steps(times):
    with pytest.raises(InputError, match="dates written as numbers"):
        stes.detect(pd.DataFrame({"a": 1.0}, times), ">= 1")
    assert stes.detect(pd.DataFrame({"a": 1.0}, times[0] + np.arange(200)), ">= 1").shape == (
        1,
        200,
    )
