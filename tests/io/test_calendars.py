"""Times that a table spreads over its rows, its columns and its title."""

import calendar

import numpy as np
import pandas as pd
import pytest

from stes import InputError, read_events, read_series

pytestmark = pytest.mark.filterwarnings("ignore::stes.runtime.errors.StesWarning")

MONTHS = pd.date_range("2010-01", periods=36, freq="MS")
DAYS = pd.date_range("2019-01-01", "2019-12-31")
HOURS = pd.date_range("2020-04-05", periods=48, freq="h")
PORTUGUESE = (
    "Janeiro Fevereiro Março Abril Maio Junho Julho Agosto Setembro Outubro Novembro Dezembro"
)


def long(header, times, spell):
    """A row for each time, whose value is its place in the record."""
    return header + "\n" + "".join(f"{spell(time)},{n}\n" for n, time in enumerate(times))


def across(header, labels, values):
    lines = (",".join(map(str, [label, *row])) for label, row in zip(labels, values, strict=True))
    return "\n".join([",".join(map(str, header)), *lines])


def by_month(missing=""):
    """The days of 2019 in 12 rows of 31."""
    cells = np.full((12, 31), missing, object)
    cells[DAYS.month - 1, DAYS.day - 1] = range(365)
    return cells


YEARS, GRID, NAMES = [2010, 2011, 2012], np.arange(36).reshape(3, 12), calendar.month_abbr[1:]
TABLES = {
    "quarters": (
        long("Year,Quarter,Rain", MONTHS[::3], lambda t: f"{t.year},Q{t.quarter}"),
        MONTHS[::3],
    ),
    "quarters in one cell": (
        long("Period,Rain", MONTHS[::3], lambda t: f"{t.year}-Q{t.quarter}"),
        MONTHS[::3],
    ),
    "running seasons": (
        long("SEAS,YR,Rain", MONTHS, lambda t: "DJFMAMJJASONDJ"[t.month - 1 :][:3] + f",{t.year}"),
        MONTHS,
    ),
    "month and year": (long("Tid,Rain", MONTHS, lambda t: f"{t:%m.%Y}"), MONTHS),
    "a spreadsheet's months": (long("Month,Rain", MONTHS, lambda t: f"{t:%b-%y}"), MONTHS),
    "a year in merged cells": (
        long("Year,Month,Rain", MONTHS, lambda t: f"{t.year if t.month == 1 else ''},{t:%b}"),
        MONTHS,
    ),
    "months in another language": (across(["Ano", *PORTUGUESE.split()], YEARS, GRID), MONTHS),
    "months after a prefix": (across(["Year", *(f"Rain_{m}" for m in NAMES)], YEARS, GRID), MONTHS),
    "years across": (across(["Month", *YEARS], NAMES, GRID.T), MONTHS),
    "water years": (across(["Water Year", *NAMES[9:], *NAMES[:9]], YEARS, GRID), MONTHS.shift(-3)),
    "years from July": (
        across(["start_year", *NAMES[6:], *NAMES[:6]], YEARS, GRID),
        MONTHS.shift(6),
    ),
    "a year in the title": (
        "Year: 2019\n" + across(["Day", *NAMES], range(1, 32), by_month().T),
        DAYS,
    ),
    "days beside a month's date": (
        across(
            ["Data", *(f"Vazao{d:02}" for d in range(1, 32))],
            [f"2019-{m:02}-01" for m in range(1, 13)],
            by_month(),
        ),
        DAYS,
    ),
    "parts of unknown names": (
        long("a,b,c,Rain", DAYS, lambda t: f"{t.year},{t.month},{t.day}"),
        DAYS,
    ),
    "years of two digits": (long("YY,MM,DD,Rain", DAYS, lambda t: f"{t:%y,%m,%d}"), DAYS),
    "the Buddhist era": (long("วันที่,Rain", DAYS, lambda t: f"{t.day}/{t.month}/2562"), DAYS),
    "the Minguo era": (long("日期,Rain", DAYS, lambda t: f"108/{t:%m/%d}"), DAYS),
    "hours from 0": (
        across(["Date", *range(24)], ["2020-04-05", "2020-04-06"], np.arange(48).reshape(2, 24)),
        HOURS,
    ),
    "hours that settle the order": (
        long("Date,Rain", HOURS, lambda t: f"{t:%d.%m.%Y %H:%M}"),
        HOURS,
    ),
    "the clock first": (long("Date,Rain", HOURS, lambda t: f"{t:%H:%M:%S %Y-%m-%d}"), HOURS),
    "spans of hours": (
        long("Date,Rain", HOURS, lambda t: f"{t:%Y-%m-%d %H:%M} - {t:%H}:59"),
        HOURS,
    ),
    "Chinese": (long("Date,Rain", HOURS, lambda t: f"{t:%Y年%m月%d日 %H時%M分%S秒}"), HOURS),
    "apostrophes": (long("Date,Rain", HOURS, lambda t: f"'{t:%Y-%m-%d %H:%M}'"), HOURS),
    "digits with a zone": (
        long("Data,Hora UTC,Rain", HOURS, lambda t: f"{t:%Y/%m/%d,%H%M} UTC"),
        HOURS,
    ),
    "Italian": (
        long("Data,Ora solare,Rain", HOURS, lambda t: f"{t.day}-apr-20,{t.hour}.00"),
        HOURS,
    ),
}


@pytest.mark.parametrize("way", TABLES)
def test_each_value_lands_on_its_time(save, way):
    text, times = TABLES[way]
    [values] = read_series(save(text)).values()
    assert values.indexes["time"].equals(times)
    assert values.values.tolist() == [list(range(len(times)))]


def test_months_over_new_year_need_to_say_which_year_is_meant(save):
    with pytest.raises(InputError, match=r"from Oct to Sep.*start_year or end_year"):
        read_series(save(across(["Year", *NAMES[9:], *NAMES[:9]], YEARS, GRID)))


@pytest.mark.parametrize("year", ["Calendar Year", "Kalenderjahr"])
def test_a_calendar_year_is_no_end_year(save, year):
    with pytest.raises(InputError, match="start_year or end_year"):
        read_series(save(across([year, *NAMES[6:], *NAMES[:6]], YEARS, GRID)))


@pytest.mark.parametrize("year", ["end_year", "Year ending", "year_end", "YearEnd"])
def test_the_months_before_new_year_precede_an_end_year(save, year):
    series = read_series(save(across([year, *NAMES[6:], *NAMES[:6]], YEARS, GRID)))
    assert series.indexes["time"].equals(MONTHS.shift(-6))


def test_days_by_months_need_a_year(save):
    with pytest.raises(InputError, match="no year"):
        read_series(save(across(["Day", *NAMES], range(1, 32), by_month().T)))


def test_financial_years_are_not_months(save):
    series = read_series(save("Year,Rain\n2002/03,1\n2003/04,2\n2004/05,3"))
    assert series["time"].values.tolist() == [2002, 2003, 2004]


def test_a_map_servers_midnight_gives_way_to_the_hour(save):
    text = "type,OCC_DATE,OCC_HOUR\nA,2020/01/01 05:00:00+00,19\nA,2020/07/01 04:00:00+00,2"
    assert read_events(save(text))["start"].tolist() == [
        pd.Timestamp("2020-01-01 19:00"),
        pd.Timestamp("2020-07-01 02:00"),
    ]


def test_an_end_after_midnight_is_on_the_next_day(save):
    events = read_events(save("Date,Start,End,type\n2020-01-13,23:50,00:20,M1"))
    assert events["end"].tolist() == [pd.Timestamp("2020-01-14 00:20")]
    with pytest.raises(InputError, match="end before"):
        read_events(save("Date,Start,End,type\n2020-01-13,10:50,10:20,M1"))


@pytest.mark.parametrize("sequel", ["ServiceDate", "extinguished_date"])
def test_a_report_that_comes_first_is_the_start(sequel):
    opened = DAYS[:40] + pd.Timedelta(hours=9)
    rows = pd.DataFrame({"type": "A", sequel: DAYS[3:43], "CreatedDate": opened})
    assert read_events(rows)["start"].tolist() == opened.tolist()


def test_a_date_years_before_the_others_is_not_taken_for_the_start():
    rows = pd.DataFrame({"type": "A", "license_date": DAYS.shift(-4000), "acd_date": DAYS})
    with pytest.raises(InputError, match="could be license_date or acd_date"):
        read_events(rows)


def test_a_stated_layout_keeps_columns_that_look_like_years(save):
    series = read_series(save("Day,2011,2012\n1,5,6\n2,7,8"), layout="wide")
    assert list(series["site"]) == ["2011", "2012"]


def test_each_set_of_months_or_days_is_a_variable(save):
    header = ["Year", *(f"{name}_{month}" for name in ("Rain", "Tmax") for month in NAMES)]
    series = read_series(save(across(header, YEARS, np.hstack([GRID, -GRID]))))
    assert series["Rain"].values.tolist() == (-series["Tmax"]).values.tolist() == [list(range(36))]

    header = ["Date", *(f"{name}{day}" for name in ("Tmin", "Tmax") for day in range(1, 32))]
    months = [f"2019-{month:02}-01" for month in range(1, 13)]
    series = read_series(save(across(header, months, np.hstack([by_month(), by_month()]))))
    assert series["Tmin"].values.tolist() == series["Tmax"].values.tolist() == [list(range(365))]


def test_31_gauges_with_monthly_values_are_no_days(save):
    header = ["Date", *(f"rain{number}" for number in range(1, 32))]
    series = read_series(save(across(header, MONTHS.date, np.ones((36, 31)))))
    assert series.sizes == {"site": 31, "time": 36}
