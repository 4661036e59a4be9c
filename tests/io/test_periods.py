"""Weeks, months, quarters and years are read however an office spells them."""

import datetime

import numpy as np
import pandas as pd
import pytest

from stes import InputError, StesWarning, read_events, read_series

pytestmark = pytest.mark.filterwarnings("ignore::stes.runtime.errors.StesWarning")

WEEKS = pd.date_range("2019-12-30", periods=60, freq="7D")
MONTHS = pd.date_range("2019-01-01", periods=30, freq="MS")
QUARTERS = pd.date_range("2015-01-01", periods=14, freq="QS")
YEARS = pd.date_range("2005-01-01", periods=12, freq="YS")


def spelled(times, form):
    return [t.strftime(form).replace("#", str(t.quarter)) for t in times]


def record(name, texts):
    return pd.DataFrame({name: texts, "cases": np.arange(len(texts)) + 1})


@pytest.mark.parametrize(
    ("times", "name", "form"),
    [
        (WEEKS, "C-KALWOCHE-0", "KALW-%G%V"),
        (WEEKS, "Tid", "År %G Vecka %V"),
        (WEEKS, "obdobje", "%G_%V"),
        (WEEKS, "Uge", "%G-U%V"),
        (WEEKS, "date", "Week %V %G"),
        (WEEKS, "period", "%G-%V"),
        (MONTHS, "Perioden", "%YMM%m"),
        (MONTHS, "Month Name", "%Y / %m"),
        (MONTHS, "Year", "%Y%m"),
        (MONTHS, "MONAT", "%Y%m"),
        (QUARTERS, "Perioden", "%YKW0#"),
        (QUARTERS, "when", "Q# %Y"),
        (QUARTERS, "Trimestre", "%YT#"),
        (QUARTERS, "Zeit", "#. Quartal %Y"),
    ],
)
def test_a_year_and_a_number_in_any_words(times, name, form):
    assert read_series(record(name, spelled(times, form))).indexes["time"].equals(times)


@pytest.mark.parametrize("seed", range(5))
def test_weeks_begin_where_the_standard_library_says(seed):
    random = np.random.default_rng(seed)
    pairs = sorted({*zip(random.integers(1990, 2025, 40), random.integers(1, 53, 40), strict=True)})
    rows = record("week", [f"{year}/{week}" for year, week in pairs])
    wanted = [datetime.datetime.fromisocalendar(year, week, 1) for year, week in pairs]
    assert read_series(rows).indexes["time"].tolist() == wanted


def test_case_numbers_are_no_periods():
    with pytest.raises(InputError, match="Name the column of times"):
        read_series(record("case_id", [f"C2020-{number}" for number in range(1, 40)]))


@pytest.mark.parametrize(
    ("times", "form"),
    [
        (YEARS, "X%Y"),
        (YEARS, "_%Y"),
        (YEARS, "%Y [YR%Y]"),
        (YEARS, "FY %Y"),
        (QUARTERS, "Q# %Y"),
        (WEEKS, "%G-W%V"),
    ],
)
def test_times_at_the_heads_of_columns_in_any_words(save, times, form):
    values = np.arange(3.0 * len(times)).reshape(3, -1)
    rows = pd.DataFrame(values, columns=spelled(times, form))
    rows.insert(0, "County", ["Avon", "Essex", "Kent"])
    series = read_series(save(rows.to_csv()))
    assert series.indexes["time"].tolist() == list(times.year if times is YEARS else times)
    assert series["value"].sel(site=rows["County"].tolist()).values.tolist() == values.tolist()


def test_gauges_with_numbers_like_years_stay_sites(save):
    rows = pd.DataFrame({"date": WEEKS, "G2011": 1, "G2012": 2, "G2013": 3})
    assert list(read_series(save(rows.to_csv(index=False)))["site"]) == ["G2011", "G2012", "G2013"]


@pytest.mark.parametrize(
    ("form", "totals"),
    [
        ("%Y-%m", ["2019", "2020"]),
        ("%Y%m", ["Summe"]),
        ("%YMM%m", ["2019JJ00", "2019KW01"]),
        ("%Y-%m-%d", ["All time"]),
    ],
)
def test_totals_among_the_months_are_left_out(form, totals):
    with pytest.warns(StesWarning, match="totals of longer periods"):
        series = read_series(record("month", [*totals, *spelled(MONTHS, form)]))
    assert series.indexes["time"].equals(MONTHS)
    assert series["cases"].values.min() == len(totals) + 1


def test_the_weeks_of_a_season_run_over_new_year():
    weeks = [*range(40, 53), *range(1, 40)]
    rows = record("WEEK", 2 * weeks).assign(SEASON=np.repeat(["2017-18", "2018-19"], 52))
    wanted = pd.date_range("2017-10-02", periods=104, freq="7D")
    assert read_series(rows).indexes["time"].equals(wanted)
    for unclear in rows.sort_values(["SEASON", "WEEK"]), rows[::-1]:
        with pytest.raises(InputError, match="do not show in which week they begin"):
            read_series(unclear)


def test_the_first_months_of_a_water_year_belong_to_the_year_before():
    rows = record("month", MONTHS.month).assign(wy=MONTHS.year + (MONTHS.month >= 10))
    assert read_series(rows)["cases"].sel(time=MONTHS).values.tolist() == [rows["cases"].tolist()]


def test_parts_of_a_time_are_found_by_one_word_of_their_names():
    times = pd.date_range("2022-01-01", "2022-12-31", freq="23h")
    parts = {"NK_Any": times.year, "Mes_any": times.month, "Nom_mes": times.month_name()}
    rows = pd.DataFrame(parts | {"Dia_mes": times.day, "Hora_dia": times.hour, "type": "crash"})
    assert read_events(rows)["start"].tolist() == times.tolist()


def test_air_in_portuguese_is_no_year_in_swedish():
    rows = pd.DataFrame({"Umidade do ar": np.arange(60, 72), "Mês": np.arange(12) + 1})
    with pytest.raises(InputError, match="Name the column of times"):
        read_series(rows)


def test_semesters_are_no_weeks():
    with pytest.raises(InputError, match=r"'2019-S1' at row 1 .* is no date"):
        read_series(record("date", ["2019-S1", "2019-S2", "2020-S1", "2020-S2"]))


def test_the_first_german_weeks_are_no_dutch_quarters():
    assert (
        read_series(record("date", spelled(WEEKS[:4], "%G-KW%V"))).indexes["time"].equals(WEEKS[:4])
    )


def test_a_bare_year_among_days_is_no_total():
    with pytest.raises(InputError, match=r"'2019' at row 1 .* is no date"):
        read_series(record("date", ["2019", *spelled(WEEKS, "%Y-%m-%d")]))


@pytest.mark.parametrize("form", ["{} stycznia 2020", "2020 sausio {}"])
def test_the_days_of_a_month_with_an_unknown_name_are_no_weeks(form):
    with pytest.raises(InputError, match="is no date"):
        read_series(record("date", [form.format(day) for day in range(1, 32)]))


@pytest.mark.parametrize(
    ("text", "start"),
    [("2020-W05", "2020-01-27"), ("2020-Q1", "2020-01-01"), ("2020M02", "2020-02-01")],
)
def test_a_standard_period_among_whole_dates(text, start):
    times = read_series(record("date", [text, "2020-04-02", "2020-05-03"])).indexes["time"]
    assert spelled(times, "%Y-%m-%d") == [start, "2020-04-02", "2020-05-03"]


def test_weeks_beside_a_time_of_day_or_a_format_for_other_files():
    rows = record("week", spelled(WEEKS, "%G-W%V"))
    assert read_series(rows, date_format="%d/%m/%Y").indexes["time"].equals(WEEKS)
    timed = read_series(rows.assign(time="10:00"))
    assert timed.indexes["time"].equals(WEEKS + pd.Timedelta(hours=10))
