"""Every column gets a role, and the plan is held to what the rows show."""

import itertools
import json

import numpy as np
import pandas as pd
import pytest

from stes import InputError, StesWarning, read_events, read_series
from stes.analyze import inspect

pytestmark = pytest.mark.filterwarnings("ignore::stes.runtime.errors.StesWarning")

DAYS = pd.date_range("2020-01-01", periods=40)


def crossed(**columns):
    """A row for each combination of the columns' values, with counts that all differ."""
    rows = pd.DataFrame(itertools.product(*columns.values()), columns=list(columns))
    return rows.assign(ill=np.random.default_rng(0).permutation(len(rows)))


@pytest.fixture
def saved(save):
    return lambda rows: save(rows.to_csv(index=False))


def first_time(path, **options):
    return str(read_series(path, **options).indexes["time"][0].date())


@pytest.mark.parametrize("place", ["region", "Health Board"])
def test_a_table_by_place_and_group_has_a_variable_for_each_group(saved, place):
    rows = crossed(date=DAYS, age=["0-14", "65+"], **{place: ["N", "S", "W"]}, sex=["f", "m"])
    assert inspect([saved(rows)])["Sites"] == "3: N, S, W"
    series = read_series(rows)
    assert set(series) == {"0-14, f", "0-14, m", "65+, f", "65+, m"}
    wanted = rows[(rows["age"] == "65+") & (rows["sex"] == "f") & (rows[place] == "S")]
    assert series["65+, f"].sel(site="S").values.tolist() == wanted["ill"].tolist()


def test_a_rule_for_repeats_pools_the_groups():
    rows = crossed(date=DAYS, region=["N", "S"], sex=["f", "m"])
    assert read_series(rows, variables="ill", duplicates="sum")["ill"].sum() == rows["ill"].sum()


def test_two_keys_that_name_no_place_are_asked_about():
    rows = crossed(date=DAYS, crew=["A", "B"], shift=["f", "m"])
    with pytest.raises(InputError, match='`site="crew"` or `site="shift"`'):
        read_series(rows)
    assert set(read_series(rows, site="crew")) == {"f", "m"}


def test_a_name_that_recurs_in_another_area_is_another_site():
    rows = crossed(date=DAYS, state=["OH", "TX"], county=["Clay", "Lee"])
    assert list(read_series(rows)["site"]) == ["Clay OH", "Clay TX", "Lee OH", "Lee TX"]
    assert read_series(rows, site="state,county")["site"][0] == "OH Clay"


def test_a_key_that_counts_like_a_part_of_the_time_is_asked_about():
    rows = crossed(year=[2019, 2020], ay=range(1, 13))
    with pytest.raises(InputError, match=r'`time="year,ay"`.*`site="ay"`'):
        read_series(rows)
    assert read_series(rows, time="year,ay").sizes == {"site": 1, "time": 24}


def test_counts_by_type_at_every_step_are_series(saved):
    rows = crossed(date=DAYS, county=["A", "B"], category=["flu", "mumps"])
    facts = inspect([saved(rows.rename(columns={"ill": "cases"}))])
    assert (facts["Sites"], facts["Variables"].count("\n")) == ("2: A, B", 1)


def test_labelled_rows_at_no_regular_step_are_events(saved):
    when = DAYS[0] + pd.to_timedelta(np.arange(40) ** 2, "h")
    rows = pd.DataFrame({"when": when, "beat": list("AB") * 20, "gun": list("wxyz") * 10, "age": 5})
    assert inspect([saved(rows)])["Events"] == "40"
    with pytest.raises(InputError, match='`kind="series"`'):
        inspect([saved(rows.assign(rain=range(40)))])


def test_of_two_dates_the_one_that_comes_first_is_the_start():
    rows = pd.DataFrame({"type": "fire", "out": DAYS.shift(3), "seen": DAYS})
    with pytest.warns(StesWarning, match="Took seen as the time"):
        assert read_events(rows)["start"].tolist() == DAYS.tolist()


@pytest.mark.parametrize(
    ("header", "are_sites"),
    [
        ("in_0_4,in_5_17,out_0_4,out_5_17", False),
        ("0-4,5-14,15-24,25-44", False),
        ("v_5cm,v_25cm,v_45cm,v_65cm", False),
        ("guns_seized_street,bought_guns_seized,all_guns_found,guns_lost_now", False),
        ("G1,G2,G3,spare", True),
        ("rain_north,rain_south,rain_east,rain_west", True),
        ("North Fork,South Fork,North Creek,Salt River", True),
    ],
)
def test_the_build_of_names_tells_sites_from_variables(header, are_sites):
    values = np.random.default_rng(0).gamma(2, 1, (40, 4))
    series = read_series(pd.DataFrame(values, DAYS, header.split(",")))
    assert series.sizes["site"] == (4 if are_sites else 1)


@pytest.mark.parametrize("layout", ["wide", "long"])
@pytest.mark.parametrize(("name", "days"), [("National", 2), ("Ruritania", 40)])
def test_a_site_that_is_the_sum_of_the_others_is_left_out(layout, name, days):
    rows = pd.DataFrame(np.random.default_rng(0).integers(50, size=(days, 3)), DAYS[:days])
    rows = rows.set_axis(["Aach", "Bode", "Cham"], axis=1).rename_axis(index="date", columns="site")
    for extra, sites in ((0, 3), (9, 4)):
        table = rows.assign(**{name: rows.sum(axis=1) + extra})
        table = table if layout == "wide" else table.stack().rename("ill").reset_index()
        assert read_series(table, layout=layout).sizes["site"] == sites


@pytest.mark.parametrize(
    ("header", "cells", "day"),
    [
        ("Meldewoche", "2020-W10", "2020-03-02"),
        ("year_week", "2020-10", "2020-03-02"),
        ("week", "202010", "2020-03-02"),
        ("epiweek", "201501", "2015-01-04"),
        ("year,week", "2015,1", "2014-12-29"),
        ("year,week", "2014,53", "2014-12-28"),
        ("Año,Mes,Día", "2020,3,2", "2020-03-02"),
        ("年,月,日", "2020,3,2", "2020-03-02"),
        ("time", "2020 03 02 04 47 35", "2020-03-02"),
        ("agno,mes,dia", "2020,3,2", "2020-03-02"),
        ("año,mes,dia", "2020,ENE,2", "2020-01-02"),
        ("date", "2 août 2020", "2020-08-02"),
        ("date,time", "2020-03-02,UNK", "2020-03-02"),
        ("period", "2020M03", "2020-03-01"),
        ("when", "02 March 2020 at 17:19", "2020-03-02"),
        ("date", "Mon Mar  2 17:19:00 2020", "2020-03-02"),
    ],
)
def test_forms_of_time(save, header, cells, day):
    assert first_time(save(f"{header},flow\n{cells},1")) == day


def test_firsts_of_the_month_show_the_order_of_day_and_month():
    months = pd.date_range("2020", periods=14, freq="MS")
    for form in ("%d/%m/%Y", "%m/%d/%Y"):
        rows = pd.DataFrame({"date": months.strftime(form), "flow": 1.0})
        assert read_series(rows).indexes["time"].equals(months)


def test_years_in_a_row_and_months_by_number(save):
    rows = pd.DataFrame(np.arange(120).reshape(10, 12), range(2001, 2011), range(1, 13))
    series = read_series(save(rows.assign(DJF=0.5).to_csv(index_label="Ev")))
    assert list(series) == ["value"]
    assert series["value"].sel(time="2002-03-01").item() == 14


def test_a_column_for_each_year(save):
    series = read_series(save("continent,land,2018,2019,2020\nX,A,1,2,3\nX,B,4,5,6"))
    assert series["value"].sel(site="B", time=2019) == 5


def test_a_number_shown_as_a_date_is_no_rival(save):
    assert first_time(save("daily,uz,flow\n2020-03-02,1900-01-02 15:45,1")) == "2020-03-02"


@pytest.mark.parametrize(
    ("header", "cells", "axes"),
    [
        ("slat,slon", "37.5,-122.5", ["lon", "lat"]),
        ("Block_Location", '"1 MAIN ST\n(37.5, -122.5)"', ["lon", "lat"]),
        ("geo_point", '"-122.5, 37.5"', ["lon", "lat"]),
        ("POINT_Y,POINT_X", "37.5,-122.5", ["x", "y"]),
        ("utm_northing,utm_easting", "37.5,-122.5", ["x", "y"]),
    ],
)
def test_coordinates_under_other_names(save, header, cells, axes):
    events = read_events(save(f"type,start,{header}\nA,1,{cells}"))
    assert events[axes].values.tolist() == [[-122.5, 37.5]]


def test_components_of_a_vector_are_no_coordinates(save):
    assert "x" not in read_events(save("type,start,wind_x,wind_y\nA,1,2,3"))


def test_a_repeated_name_loses_no_column(save, tmp_path):
    rows = pd.DataFrame([[1, 5, 7]], columns=["time", "flow", "flow"])
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        rows.to_excel(book, sheet_name="A", index=False)
        rows.to_excel(book, sheet_name="B", index=False)
    for path in (save(rows.to_csv(index=False)), tmp_path / "a.xlsx"):
        with pytest.warns(StesWarning, match="read as flow.2"):
            series = read_series(path)
        assert (series["flow"].max(), series["flow.2"].max()) == (5, 7)


def test_names_replace_a_header_that_lacks_some(save):
    path = save("date,flow\n2020-01-01,1,2\n2020-01-02,3,4\n2020-01-03,5,6")
    with pytest.raises(InputError, match='`header="site,date,flow"`'):
        read_series(path)
    assert read_series(path, header="date,stage,flow")["flow"].values.tolist() == [[2, 4, 6]]


def test_records_deep_in_json(save):
    data = [{"date": "2020-01-01", "air": {"temp": 5}}, {"date": "2020-01-02", "air": {"temp": 6}}]
    path = save(json.dumps({"reply": {"notes": [{"a": 1}], "data": data}}), "a.json")
    assert read_series(path)["air.temp"].values.tolist() == [[5, 6]]


def test_the_zone_codes_of_the_storm_prediction_center(save):
    events = read_events(save("om,yr,date,time,tz,slat,slon\n1,1999,1999-05-03,18:00:00,3,35,-97"))
    assert events["start"][0] == pd.Timestamp("1999-05-04", tz="UTC")


def test_sparse_counts_never_coincide_but_events_do(saved):
    rows = crossed(date=DAYS, region=list("ABCDE"), age=list("uvwxyz"), sex=["f", "m"])
    assert "Variables" in inspect([saved(rows.sample(400, random_state=0))])
    assert "Events" in inspect([saved(rows.sample(400, random_state=0, replace=True))])


def test_codes_of_several_forms_are_judged_by_their_numbers():
    rng = np.random.default_rng(0)
    kp, ap = rng.gamma(0.3, 1, (2, 40, 1))
    rows = pd.DataFrame(np.c_[kp, ap, rng.normal(900, 30, (40, 2))], DAYS)
    assert read_series(rows.set_axis(["KP1", "KP2", "F1", "F2"], axis=1)).sizes["site"] == 1


def test_a_day_that_does_not_exist_is_harmless_only_if_it_has_no_value(save):
    text = "年/Year,月/Month,日/Day,rain\n1900,2,28,T\n1900,2,29,***\n1900,3,1,4"
    assert read_series(save(text)).sizes["time"] == 2
    with pytest.raises(InputError, match="is no date"):
        read_series(save(text.replace("***", "3")))


@pytest.mark.parametrize("bad", ["last winter", "2020-01-02 10:00 Uhr", "2020-01-02 25:00"])
def test_a_few_unreadable_starts_can_be_skipped(save, bad):
    path = save(f"type,start\nA,2020-01-01\nB,{bad}\nC,2020-01-03")
    with pytest.raises(InputError, match=r"line 3 .*`skip_invalid=True`"):
        read_events(path)
    assert read_events(path, skip_invalid=True)["type"].tolist() == ["A", "C"]


def test_a_format_finds_a_date_after_words(save):
    path = save("date,flow\nState of dams on 2020-03-02,1")
    with pytest.raises(InputError, match="`date_format="):
        read_series(path)
    assert first_time(path, date_format="%Y-%m-%d") == "2020-03-02"


def test_the_note_on_types_lists_the_columns_that_could_serve():
    rows = pd.DataFrame({"start": DAYS, "Heading": ["theft", "arson"] * 20, "n": range(40)})
    with pytest.warns(StesWarning, match=r"Labels recur in Heading\.$"):
        read_events(rows)


@pytest.mark.parametrize("steps", [np.zeros(40, int), (np.arange(40) // 2) ** 2])
def test_numbers_that_share_their_times_are_of_either_kind(saved, steps):
    rows = pd.DataFrame({"date": DAYS[0] + pd.to_timedelta(steps, "D"), "size": range(40)})
    with pytest.raises(InputError, match='`kind="events"`'):
        inspect([saved(rows)])


def test_twin_columns_of_fine_numbers_are_coordinates_and_empty_shapes_are_none(save):
    text = (
        "type,start,pos x,pos y,geometry\nA,1,-58.4753,-34.6875,\nA,2,-58.5087,-34.6697,\n , , , ,"
    )
    events = read_events(save(text))
    assert list(events) == ["type", "start", "x", "y", "original_geometry"]
    assert events["y"].tolist() == [-34.6875, -34.6697]


def test_a_time_of_day_stored_on_a_dummy_date_wins_over_the_hour(save):
    events = read_events(save("type,fecha,hora,hh\nA,2020-03-02,1900-01-01 04:15:00,4"))
    assert events["start"][0] == pd.Timestamp("2020-03-02 04:15")


@pytest.mark.parametrize(("jitter", "heading"), [(1e-4, "Variables"), (1, "Events")])
def test_a_site_may_be_placed_a_little_differently_each_time(saved, jitter, heading):
    rows = crossed(date=DAYS, location=[0, 1, 2])
    lon = rows["location"] + np.random.default_rng(0).normal(0, jitter, len(rows))
    assert heading in inspect([saved(rows.assign(lon=lon, lat=5))])


def test_the_advice_on_a_stray_text_among_times_works(save):
    path = save("date,flow\n2020-01-01,1\nmoved,2\n2020-01-03,3\n2020-01-04,3")
    with pytest.raises(InputError, match='`na_values="moved"`'):
        read_series(path)
    assert read_series(path, na_values="moved").sizes["time"] == 3


def test_a_blank_in_a_guessed_type_loses_no_event():
    rows = pd.DataFrame({"start": DAYS, "Crime Description": ["theft"] * 38 + [" ", None]})
    assert read_events(rows)["type"].value_counts().to_dict() == {"theft": 38, "unknown": 2}


def test_many_names_in_capitals_are_sites_however_unlike():
    names = ["".join(letters) for letters in itertools.permutations("ABENOT")][:50]
    counts = np.random.default_rng(0).poisson(np.geomspace(0.05, 500, 50), (40, 50))
    assert read_series(pd.DataFrame(counts, DAYS, names)).sizes["site"] == 50


def test_one_mistyped_angle_among_many_is_no_place():
    rows = pd.DataFrame({"type": "A", "start": 1, "lat": 27.5, "lon": ["80..6"] + ["81°E"] * 200})
    with pytest.warns(StesWarning, match=r"80\.\.6"):
        assert read_events(rows)["lon"].count() == 200


def test_inspect_asks_for_a_header_before_it_guesses(save):
    with pytest.raises(InputError, match="has no header"):
        inspect([save("2020-01-01,2020-01-02,41.3,22.7\n2020-01-05,2020-01-04,41.2,22.6")])


def test_an_id_of_each_row_is_no_site():
    rows = crossed(date=DAYS, cidade=["A", "B"]).assign(id=lambda rows: 3 * rows.index)
    assert list(read_series(rows)["site"]) == ["A", "B"]


def test_values_at_a_few_fixed_places_are_series_though_rows_come_twice(saved):
    rows = crossed(date=DAYS, lon=[1, 2], lat=[3]).rename(columns={"ill": "Valor"})
    assert inspect([saved(pd.concat([rows, rows]))])["Sites"] == "2: 1 3, 2 3"


def test_months_win_over_a_date_that_only_repeats_the_year(saved):
    rows = crossed(year=[2019, 2020], month=range(1, 13), state=list("ABCDEF"))
    rows["date"] = rows["year"].astype(str) + "-01-01"
    facts = inspect([saved(pd.concat([rows, rows[:20]]))])
    assert (facts["Span"], facts["Sites"][:2]) == ("2019-01-01 to 2020-12-01", "6:")


def test_a_year_before_the_common_era_is_not_read_as_one_after(save):
    with pytest.raises(InputError, match=r"line 2 .* is no date"):
        read_events(save("type,year,month,day\nA,-1620,5,1\nA,1980,5,18"))


def test_each_station_in_json_may_have_its_own_records(save):
    reply = [{"station": name, "rows": [{"time": "2020-01-01", "flow": 5}]} for name in "AB"]
    series = read_series(save(json.dumps({"data": reply}), "a.json"))
    assert (list(series), list(series["site"])) == (["flow"], ["A", "B"])


def test_an_empty_column_gives_no_types_and_no_valid_row_is_an_error(save):
    assert inspect([save("offense,start,x,y\n,1,2,3")])["Types"] == "1: table (1)"
    with pytest.raises(InputError, match="line 2"):
        inspect([save("type,start,end\nA,5,1")])


def test_a_variable_with_a_short_name_and_a_unit_is_no_time(save):
    series = read_series(save("date,T (degC),DD (deg),rain (mm)\n2020-01-01,5,180,0"))
    assert list(series) == ["T (degC)", "DD (deg)", "rain (mm)"]


def test_parts_win_over_a_decimal_year(save):
    assert first_time(save("year,month,period,flow\n2020.00,3.00,2020.03,1")) == "2020-03-01"


def test_a_mostly_blank_column_holds_no_types(save):
    assert len(read_events(save("date,event\n2020-01-01, \n2020-01-02,L\n2020-01-03,"))) == 3


def test_a_column_for_each_month(save):
    series = read_series(save("borough,201711,201712,201801\nA,1,2,3\nB,4,5,6"))
    assert series["value"].sel(site="B", time="2018-01-01") == 6


def test_each_time_in_json_may_have_its_own_values(save):
    found = [{"element": "rain", "value": 1}, {"element": "wind", "value": 9}]
    series = read_series(save(json.dumps([{"time": "2020-01-01", "found": found}]), "a.json"))
    assert (series["rain"].item(), series["wind"].item()) == (1, 9)


@pytest.mark.parametrize("clocks", [["09:00", "09:00"], ["5/23/2019", "25:61"]])
def test_the_advice_for_a_few_unreadable_times_leaves_them_all_out(saved, clocks):
    rows = pd.DataFrame({"date": DAYS.astype(str), "time": "09:00", "flow": np.arange(40.0)})
    rows.loc[[3, 7], "time"] = clocks
    if clocks[0] == "09:00":
        rows = rows.drop(columns="time")
        rows.loc[[3, 7], "date"] = ["lost", "2020-13-45"]
    rows.loc[9, "flow"] = -5
    with pytest.raises(InputError, match="leaves out such rows") as stop:
        read_series(saved(rows), na_values="-5.0")
    advised = json.loads(str(stop.value).split("`na_values=")[1].split("`")[0])
    flow = read_series(saved(rows), na_values=advised)["flow"].to_series().dropna()
    assert flow.tolist() == [day for day in range(40) if day not in (3, 7, 9)]


@pytest.mark.parametrize(("form", "first"), [("H{:02}", 1), ("{}時", 1), ("{:02}:00", 0)])
def test_a_column_for_each_hour_of_the_day_is_one_hourly_series(saved, form, first):
    hours = [form.format(hour) for hour in range(first, first + 24)]
    rows = pd.DataFrame(np.arange(40.0 * 24).reshape(40, 24), columns=hours)
    rows.insert(0, "date", DAYS)
    flow = read_series(saved(rows))["value"].squeeze("site").to_series()
    assert flow.tolist() == list(range(960))
    assert list(flow.index) == list(pd.date_range(f"2020-01-01 {first}:00", periods=960, freq="h"))
    assert read_series(saved(rows), layout="wide").sizes["site"] == 24


def test_a_mean_settles_the_numbers_and_leaves_labels_that_differ_missing():
    rows = pd.DataFrame(
        {"site": "A", "date": DAYS[[0, 0, 1]], "sky": ["fog", "sun", "sun"], "rain": [1, 3, 5]}
    )
    with pytest.warns(StesWarning, match="Labels have no mean"):
        series = read_series(rows, duplicates="mean").sel(site="A")
    assert series["rain"].values.tolist() == [2, 5]
    assert series["sky"].isnull().values.tolist() == [True, False]


def test_a_raw_and_a_smoothed_column_are_variables_though_they_move_together(saved):
    raw = np.linspace(1, 9, 40)
    rows = pd.DataFrame({"date": DAYS, "ili_raw": raw, "ili_smoothed": raw + 0.1})
    assert set(read_series(saved(rows))) == {"ili_raw", "ili_smoothed"}


def test_sheets_whose_times_differ_in_kind_are_read_one_by_one(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "cases.xlsx") as book:
        for sheet, times in {"daily": DAYS, "steps": range(40)}.items():
            pd.DataFrame({"time": times, "cases": 3}).to_excel(book, sheet_name=sheet, index=False)
    with pytest.raises(InputError, match="one sheet with `sheet=`"):
        read_series(path)
    assert first_time(path, sheet="daily") == "2020-01-01"


def test_a_word_among_the_months_is_named_once(saved):
    path = saved(crossed(year=range(1990, 2020), month=["Unknown", *range(1, 13)]))
    with pytest.raises(InputError, match='`na_values="Unknown"` leaves out'):
        read_series(path)
    assert read_series(path, na_values="Unknown").sizes["time"] == 360


def test_a_column_of_offenses_holds_the_types(saved):
    rows = pd.DataFrame({"date": DAYS, "OFFENSES": ["theft", "assault"] * 20})
    assert set(read_events(saved(rows))["type"]) == {"theft", "assault"}


SCATTERED = DAYS[0] + pd.to_timedelta(np.arange(120) ** 2, "min")


def test_groups_with_no_place_are_variables_of_one_site():
    series = read_series(crossed(date=DAYS, **{"Age Group": ["0-14", "65+"]}))
    assert (series.sizes["site"], list(series)) == (1, ["0-14", "65+"])


def test_a_row_for_each_place_and_category_has_a_variable_for_each_category(saved):
    rows = crossed(Borough=["N", "S"], Category=["Theft", "Arson"]).drop(columns="ill")
    series = read_series(saved(rows.assign(**{f"20170{m}": [m, 0, 0, 9] for m in (1, 2, 3)})))
    assert series["Theft"].values.tolist() == [[1, 2, 3], [0, 0, 0]]
    assert series["Arson"].values.tolist() == [[0, 0, 0], [9, 9, 9]]


def test_places_that_are_visited_at_their_own_times_are_sites(saved):
    beaches = ["Long", "Short", "Wide"] * 40
    rows = pd.DataFrame({"Beach": beaches, "time": SCATTERED, "Temperature": np.arange(120) / 9})
    assert inspect([saved(rows)])["Sites"] == "3: Long, Short, Wide"


def test_rows_that_speak_of_crashes_are_events_even_by_the_month(saved):
    rows = crossed(Year=[2020, 2021], Month=range(1, 13), State=["N", "S"])
    rows = pd.concat([rows] * 3).assign(**{"Crash ID": range(144), "Crash Type": "Single"})
    facts = inspect([saved(rows)])
    assert (facts["Events"], facts["Types"]) == ("144", "1: Single (144)")


@pytest.mark.parametrize(
    "header",
    ["Murder,Robbery,Burglary", "Estimate,Lower,Upper", "1 GHz,2 GHz,9 GHz", "anomaly,lc,uc"],
)
def test_things_counted_bounds_and_bands_are_no_sites(header):
    columns = dict.fromkeys(header.split(","), np.arange(40) % 7 + 10)
    assert list(read_series(pd.DataFrame({"date": DAYS} | columns))) == header.split(",")


def test_counts_in_the_hundreds_show_a_thousands_mark(save):
    counts = ["282", "404", "515", "870", "999", '"1,076"']
    text = "date,cases\n" + "".join(f"{d:%F},{n}\n" for d, n in zip(DAYS, counts, strict=False))
    assert read_series(save(text))["cases"].max() == 1076


def test_a_provisional_number_is_a_number_and_a_class_is_not():
    rows = pd.DataFrame({"site": "A", "date": DAYS[:5], "cases": ["3", "4", "5", "6 p", "7e"]})
    series = read_series(rows.assign(grade=["1b", "2b", "2e", "1a", "2b"]))
    assert series["cases"].values.tolist() == [[3, 4, 5, 6, 7]]
    assert series["grade"].values[0, 2] == "2e"


def test_a_hemisphere_at_the_end_of_a_name(save):
    events = read_events(save("type,start,LongitudeE,LatitudeS\nA,1,138.6,34.9"))
    assert (events["lon"][0], events["lat"][0]) == (138.6, -34.9)


def test_a_name_typed_in_capitals_is_the_same_site_unless_both_report_at_once():
    rows = pd.DataFrame({"site": ["Mill", "MILL", "Mill"], "date": DAYS[:3], "rain": [1, 2, 3]})
    assert read_series(rows)["rain"].sel(site="Mill").values.tolist() == [1, 2, 3]
    assert list(read_series(rows.assign(date=DAYS[[0, 0, 1]]))["site"]) == ["MILL", "Mill"]


def test_a_name_that_comes_with_every_place_is_what_was_measured():
    series = read_series(crossed(date=DAYS, Name=["Ozone", "Soot"], **{"Geo Place": list("NSW")}))
    assert (list(series["site"]), list(series)) == (list("NSW"), ["Ozone", "Soot"])


def test_a_label_in_one_loggers_record_names_no_sites():
    rows = pd.DataFrame({"date": DAYS, "Wind Force": ["calm", "gale"] * 20, "rain": range(40)})
    assert read_series(rows).sizes["site"] == 1


def test_a_place_that_is_merely_often_blank_is_not_filled_in(save):
    zones = ["N", "", "", "S", "", "", "N", "", ""]
    rows = pd.DataFrame({"zone": zones, "start": [1, 2, 3, 1, 2, 3, 4, 5, 6], "type": "A"})
    assert read_events(save(rows.to_csv(index=False)))["zone"].count() == 3
