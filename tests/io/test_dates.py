"""Dates, times of day, zones and calendars."""

import cftime
import numpy as np
import pandas as pd
import pytest

from stes.io.events.reader import read_events
from stes.io.series.reader import read_series
from stes.runtime.errors import InputError, StesWarning


@pytest.fixture
def times(save):
    """The times that read_series finds under a header, as text."""

    def read(header, *rows, **options):
        body = "".join(f"{row},{number}\n" for number, row in enumerate(rows))
        series = read_series(save(f"{header},A\n{body}"), **options)
        return [str(time).removesuffix(" 00:00:00") for time in series.indexes["time"]]

    return read


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("time", "2020-03-14T15:30"),
        ("date", "14/3/2020 15:30"),
        ("date", "3/14/2020 3:30 pm"),
        ("date", "14-MAR-20 15:30:00"),
        ("date", "202003141530"),
        ("date", "20200314T153000"),
        ("when", "14th March 2020 15:30"),
        ("date,time", "2020-03-14,15:30"),
        ("date,time", "2020-03-14 00:00:00,3:30:00 PM"),
        ("date,hour", "2020-03-14,1530"),
        ("Year,Month,Day,Hour,Minute", "2020,3,14,15,30"),
        ("year,month,day,time", "2020,March,14,15:30"),
        ("YY,MM,DD,hh,mm", "2020,03,14,15,30"),
        ("YEAR,DOY,hour,minute", "2020,74,15,30"),
        ("date,time,tz_cd", "2020-03-14,10:30,CDT"),
        ("time", "2020-03-14 21:00 +0530"),
        ("time,timezone", "2020-03-14 16:30,Europe/Rome"),
    ],
)
def test_spellings(times, header, row):
    assert times(header, row) == ["2020-03-14 15:30:00"]


def test_coarse_times(times):
    assert times("year,month", "2020,3") == times("date", "Mar 2020") == ["2020-03-01"]
    assert times("date", "202003") == times("month", "2020-03") == ["2020-03-01"]
    assert times("year,week", "2020,1") == times("date", "2020-W01") == ["2019-12-30"]
    assert times("day", "1", "2") == ["1", "2"]
    assert times("year", "1999", "2000") == ["1999", "2000"]
    assert times("date,hour", "2020-12-31,24") == ["2021-01-01"]


def test_named_columns(times):
    assert times("J,M,T", "2020,3,14", time="J,M,T") == ["2020-03-14"]
    assert times("Tag,Uhr", "14.3.2020,9:05", time=["tag", "uhr"]) == ["2020-03-14 09:05:00"]
    with pytest.raises(InputError, match=r"names 'when', which is no column.* are date, A"):
        times("date", "2020-01-01", time="when")


def test_the_whole_column_settles_day_and_month(times):
    assert times("date", "03/04/2020", "13/04/2020")[0] == "2020-04-03"
    assert times("date", "03/04/2020", "04/13/2020")[0] == "2020-03-04"
    with pytest.raises(InputError, match=r'line 2 .*`date_format="%d/%m/%Y"`'):
        times("date", "03/04/2020", "04/04/2020")
    assert times("date", "03/04/2020 9:00", date_format="%d/%m/%Y") == ["2020-04-03 09:00:00"]
    with pytest.raises(InputError, match=r"day comes first .* line 2 .* month .* line 3"):
        times("date", "13/04/2020", "04/14/2020")
    with pytest.raises(InputError, match="does not fit"):
        times("date", "13/04/2020", date_format="%m/%d/%Y")


def test_ends_settle_starts(save):
    events = read_events(save("type,start,end\nA,03/04/2020,13/04/2020"))
    assert events["start"][0] == pd.Timestamp("2020-04-03")


def test_two_digit_years_are_not_in_the_future(times):
    assert times("date", "28-Apr-55", "28-Apr-05") == ["1955-04-28", "2005-04-28"]


def test_numbers_as_dates(times):
    with pytest.warns(StesWarning, match="spreadsheet"):
        assert times("date", "43904.5") == ["2020-03-14 12:00:00"]
    with pytest.warns(StesWarning, match='`date_format="unix"`'):
        assert times("t", "1584144000") == ["1584144000"]
    assert times("t", "1584144000", date_format="unix") == ["2020-03-14"]
    with pytest.warns(StesWarning, match="seconds since 1970"):
        assert times("time", "1584144000") == ["2020-03-14"]
    assert times("time", "1584144000", date_format="number") == ["1584144000"]


@pytest.mark.parametrize("wrong", ["20200-01-03", "2020-01-32", "2020-01-03 25:00", "20201301"])
def test_a_mistyped_date_is_named(times, wrong):
    with pytest.raises(InputError, match=f"'{wrong}' at line 4"):
        times("date", "20200101", "20200102", wrong)


def test_offsets_are_five_minutes_apart(times):
    found = times("time", "2020-03-29 01:55+01:00", "2020-03-29 03:00+02:00")
    assert found == ["2020-03-29 00:55:00", "2020-03-29 01:00:00"]


def test_zoned_and_unzoned_are_not_mixed(times, save):
    rows = "2020-07-01 12:00Z", "2020-07-01 15:00"
    with pytest.raises(InputError, match=r"zone in .*line 2.* none in .*line 3.*`timezone="):
        times("time", *rows)
    assert times("time", *rows, timezone="Europe/Rome")[1] == "2020-07-01 14:00:00"
    files = [save(f"time,type\n{row},1", f"{n}.csv") for n, row in enumerate(rows)]
    for reader in (read_series, read_events):
        with pytest.raises(InputError, match="`timezone="):
            reader(files)
    assert read_events(files, timezone="Europe/Rome")["start"].dt.hour.tolist() == [14, 15]


def test_days_can_be_counted_in_a_zone(times):
    found = times("time", "2020-01-01 05:00Z", "2020-07-01 05:00Z", timezone="America/New_York")
    assert found == ["2020-01-01", "2020-07-01"]
    with pytest.raises(InputError, match="must be a zone"):
        times("time", "2020-01-01", timezone="Mars")


@pytest.mark.parametrize("unit", ["s", "ms", "ns"])
def test_the_unit_of_stored_times_does_not_matter(tmp_path, unit):
    moments = np.array(["2020-01-01T00:00:01", "2020-01-01T00:00:02"], "M8[us]")
    frame = pd.DataFrame({"time": moments.astype(f"M8[{unit}]"), "A": [1, 2]})
    frame.to_parquet(tmp_path / "a.parquet")
    np.testing.assert_equal(
        read_series(tmp_path / "a.parquet")["time"].values, moments, strict=True
    )
    np.testing.assert_equal(read_events(frame[["time"]])["start"].values, moments, strict=True)


def test_30_february(save):
    path = save("date,A\n2095-02-30,1\n2095-03-01,2")
    with pytest.raises(InputError, match='`calendar="360_day"`'):
        read_series(path)
    days = read_series(path, calendar="360_day").indexes["time"]
    assert list(days) == [cftime.Datetime360Day(2095, 2, 30), cftime.Datetime360Day(2095, 3, 1)]


def test_numbers_and_dates_do_not_share_an_axis(save):
    with pytest.raises(InputError, match=r"plain numbers in .*ordinary dates in"):
        read_series([save("time,A\n1,1", "a.csv"), save("time,A\n2020-01-01,1", "b.csv")])


def test_a_short_year_may_come_first(times):
    with pytest.raises(InputError, match="year first or last"):
        times("date", "20-01-13", "20-01-14")
    assert times("date", "20-01-13", date_format="%y-%m-%d") == ["2020-01-13"]
    assert times("date", "13-01-20", "14-01-20") == ["2020-01-13", "2020-01-14"]


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("Incident Date,Incident Time", "2020/01/13,22:30"),
        ("occurred_time,occurred_date", "22:30,2020-01-13"),
        ("CMPLNT_FR_DT,CMPLNT_FR_TM", "01/13/2020,22:30:00"),
        ("DATE OCC,TIME OCC", "01/13/2020 12:00:00 AM,2230"),
        ("obsDate,obsTime", "2020-01-13T00:00:00.000,223000"),
        ("Datum,Uhrzeit", "13.01.2020,22.30"),
        ("date,heure", "13/01/2020,22h30"),
        ("date,time,AM/PM", "2020-01-13,10:30,PM"),
        ("date,AM/PM", "2020-01-13 10:30,p.m."),
        ("year,month,day,time,half", "2020,1,13,10:30,pm"),
        ("date,Time of day", "43843,22:30"),
    ],
)
def test_a_time_of_day_joins_its_date(times, save, header, row):
    assert times(header, row) == ["2020-01-13 22:30:00"]
    events = read_events(save(f"type,{header}\nA,{row}"))
    assert events["start"][0] == pd.Timestamp("2020-01-13 22:30")


def test_a_series_guesses_only_the_clock_beside_its_date(times, save):
    with pytest.warns(StesWarning, match='Took read as the time of day of date.*`time="date,"`'):
        assert times("date,read", "2020-01-13,22:30") == ["2020-01-13 22:30:00"]
    path = save("site,date,gust,time of gust\nA,2020-01-13,31,22:30")
    with pytest.warns(StesWarning, match='no time of day.*`time="date,time of gust"`'):
        assert read_series(path).indexes["time"][0] == pd.Timestamp("2020-01-13")
    assert read_series(path, time="date,").indexes["time"][0] == pd.Timestamp("2020-01-13")
    assert read_series(path, time="date,time of gust").indexes["time"][0].hour == 22


@pytest.mark.parametrize("form", ["%d/%m/%Y", "%m/%d/%Y"])
@pytest.mark.parametrize("is_stated", [False, True])
def test_dates_that_a_spreadsheet_half_converted(tmp_path, form, is_stated):
    days = pd.date_range("2020-01-01", "2020-03-31")
    cells = [pd.Timestamp(2020, d.day, d.month) if d.day <= 12 else f"{d:{form}}" for d in days]
    pd.DataFrame({"date": cells, "A": 1}).to_excel(tmp_path / "a.xlsx", index=False)
    with pytest.raises(InputError, match=r"row 14 .* row 3 .* takes the day for the month"):
        read_series(tmp_path / "a.xlsx", date_format=form if is_stated else None)


def test_dates_in_two_forms(times):
    assert times("date", "2020-01-02", "2020-01-13", "14/01/2020")[0] == "2020-01-02"


@pytest.mark.parametrize("form", ["%d%m%Y", "%m%d%Y", "%Y%j", "%y%m%d", "%d%m%y"])
def test_dates_whose_digits_run_together(times, form):
    days = pd.date_range("2019-12-01", "2020-02-10")
    rows = days.strftime(form).str.lstrip("0")
    with pytest.raises(InputError, match=f'`date_format="{form}"`'):
        times("date", *rows)
    with pytest.warns(StesWarning, match=f'`date_format="{form}"`'):
        times("time", *rows)
    assert times("date", *rows, date_format=form) == days.strftime("%Y-%m-%d").tolist()


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ('"Date Time, GMT-05:00"', "2020-01-13 10:00"),
        ("time (UTC+1)", "2020-01-13 16:00"),
        ("time [Europe/Rome]", "2020-01-13 16:00"),
        ("date,time (EST)", "2020-01-13,10:00"),
        ("date (EST),time", "2020-01-13,10:00"),
        ("time (EST)", "2020-01-13 15:00Z"),
    ],
)
def test_a_zone_in_the_header(times, header, row):
    assert times(header, row) == ["2020-01-13 15:00:00"]


def test_each_header_has_its_own_zone(times, save):
    assert times("date (EST)", "2020-01-13") == ["2020-01-13"]
    row = "A,2020-01-13 10:00,2020-01-13 11:00"
    events = read_events(save(f"type,start (UTC),end (EST)\n{row}"))
    assert events["end"][0] == pd.Timestamp("2020-01-13 16:00Z")
    with pytest.raises(InputError, match=r"zone in start \(EST\) .* none in end .*`timezone="):
        read_events(save(f"type,start (EST),end\n{row}"))


def test_a_blank_time_of_day_is_pointed_out(times):
    with pytest.warns(StesWarning, match="Where time of .* is unknown, it is taken as midn"):
        found = times("date,time", "2020-01-13,9:00", "2020-01-14,")
    assert found == ["2020-01-13 09:00:00", "2020-01-14"]


def test_a_mean_temperature_is_no_time_of_day(times):
    assert times("date,TM", "2020-01-13,15") == ["2020-01-13"]
