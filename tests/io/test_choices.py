"""Where several columns could fill a role, their contents choose."""

import json

import numpy as np
import pandas as pd
import pytest

from stes import InputError, StesWarning, read_events, read_series
from stes.analyze import inspect

pytestmark = pytest.mark.filterwarnings("ignore::stes.runtime.errors.StesWarning")

DAYS = pd.date_range("2020-01-01", periods=60)
TIMES = DAYS[0] + pd.to_timedelta(np.arange(60) ** 2 * 37 + 70, "min")
FLOW = np.random.default_rng(0).gamma(5, 2, 60).round(2)


@pytest.fixture
def saved(save):
    return lambda rows: save(rows.to_csv(index=False))


@pytest.mark.parametrize(
    ("name", "other"),
    [
        ("Season", np.repeat(["2018/19", "2019/20"], 30)),
        ("FECHA_CORTE", "2021-06-30"),
        ("start_of_record", "1996-10-03"),
        ("PeriodFrom", pd.Series(DAYS.shift(2)).where(np.arange(60) < 5)),
    ],
)
def test_a_date_that_tells_little_of_the_rows_is_not_their_time(saved, name, other):
    rows = pd.DataFrame({name: other, "Messdatum": DAYS, "flow": FLOW})
    assert read_series(saved(rows)).indexes["time"].equals(DAYS)


def test_the_time_may_lie_far_to_the_right(saved):
    rows = pd.DataFrame({f"note {n}": "x" for n in range(70)} | {"DiscoveryDateTime": TIMES})
    assert read_events(saved(rows))["start"].tolist() == TIMES.tolist()


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d-%H-%M-%S",
        "%Y_%m_%d_%H_%M",
        "%Y-%m-%d%H:%M:%S",
        "%m/%d/%Y %I:%M:%S:%p",
        "%Y-%m-%d %H:%M:%S +0000 UTC",
    ],
)
def test_times_with_other_marks_between_their_parts(form):
    events = read_events(pd.DataFrame({"type": "a", "start": TIMES.strftime(form)}))
    assert events["start"].dt.tz_localize(None).tolist() == TIMES.tolist()


@pytest.mark.parametrize("code", ["No informa", "77:77", "99:99", "**:00"])
def test_an_unknown_time_of_day_keeps_its_date(code):
    rows = pd.DataFrame({"type": "a", "date": DAYS, "time": [code, "Noon", *["08:30"] * 58]})
    with pytest.warns(StesWarning, match="is unknown, it is taken as midnight"):
        start = read_events(rows)["start"]
    assert (start - DAYS)[:3].tolist() == pd.to_timedelta([0, 720, 510], "min").tolist()


def test_the_period_of_waves_is_no_time_zone():
    rows = pd.DataFrame({"Date": TIMES.strftime("%Y-%m-%d %H:%M"), "Tz": FLOW, "height": 1})
    series = read_series(rows)
    assert series.indexes["time"].equals(TIMES)
    assert series["Tz"].values.tolist() == [FLOW.tolist()]


@pytest.mark.parametrize(
    ("header", "are_sites"),
    [
        ("Predicted (m),Verified (m)", False),
        ("Predicted\uff08m\uff09,Verified\uff08m\uff09", False),
        ("Fires,Acres", False),
        ("Probable Total,Probable New", False),
        ("Q [m³/s],W [cm]", False),
        ("Arvo,ArvoMin", False),
        ("Q,s,T", False),
        ("age_0_17,age_18_24", False),
        ("Thames,Severn", True),
        ("High Wycombe,New Mills", True),
        ("Aa (mm),Bach (in)", True),
    ],
)
def test_ordinary_words_above_alike_numbers_are_no_sites(header, are_sites):
    columns = header.split(",")
    rows = pd.DataFrame({"date": DAYS} | {name: FLOW + n for n, name in enumerate(columns)})
    series = read_series(rows)
    assert (list(series["site"]) if are_sites else list(series)) == columns


@pytest.mark.parametrize(
    "others",
    [
        {"longitude": None, "latitude": None},
        {"stations": np.repeat(["A,B", "A", "A,B", "B", "A"], 12)},
        {"DayOfWeek": DAYS.day_name()},
        {"StateAbbreviation": "CA", "D0": FLOW, "D1": FLOW + 1},
    ],
)
def test_one_record_is_one_site(saved, others):
    series = read_series(saved(pd.DataFrame({"date": DAYS, "flow": FLOW} | others)))
    assert series["flow"].values.tolist() == [FLOW.tolist()]


def test_stations_that_are_visited_in_turns_stay_apart():
    rows = pd.DataFrame({"date": DAYS, "station": np.repeat(["A", "B"] * 6, 5), "flow": FLOW})
    assert read_series(rows)["flow"].count("time").values.tolist() == [30, 30]


def panel(**levels):
    rows = pd.MultiIndex.from_product(levels.values(), names=levels).to_frame(index=False)
    return rows.assign(VALUE=np.random.default_rng(0).permutation(len(rows)))


def test_variables_are_named_by_their_labels_and_not_by_a_code_for_each_series():
    rows = panel(REF_DATE=DAYS[:9], GEO=["N", "S"], Drug=["a", "b"], Part=["load", "low"])
    rows["VECTOR"] = "v" + (rows.index % 8).astype("str")
    assert set(read_series(rows)) == {"a, load", "a, low", "b, load", "b, low"}


def test_a_key_without_places_can_be_made_variables():
    rows = panel(date=DAYS[:9], art=["a", "b"], folge=["x", "y"])
    with pytest.raises(InputError, match='`parameter="art,folge"`'):
        read_series(rows)
    assert dict(read_series(rows, parameter="art,folge")["b, y"].sizes) == {"site": 1, "time": 9}


def test_results_under_long_names_are_series(saved):
    rows = panel(ACTIVITY_START_TS=TIMES[:9], MONITORING_LOC_ID=[21, 22], DEP_ANALYTE=["N", "P"])
    rows = rows.rename(columns={"VALUE": "DEP_RESULT_VALUE"}).assign(DEP_UNIT_NAME="mg/l", MDL=1)
    assert inspect([saved(rows)])["Sites"] == "2: 21, 22"
    assert read_series(rows)["P"].attrs["units"] == "mg/l"


@pytest.mark.parametrize(
    "others",
    [{"mag": FLOW}, {"Category": ["O", "E", "U"] * 20, "Station": ["NZB", "NZF"] * 30}],
)
def test_irregular_rows_with_only_a_size_or_a_class_are_events(saved, others):
    assert inspect([saved(pd.DataFrame({"time": TIMES} | others))])["Events"] == "60"


def test_one_year_at_many_places_is_series(saved):
    rows = panel(Year=[2022], Geography=[f"Z{n}" for n in range(20)], Vaccine=["MMR", "HPV"])
    assert inspect([saved(rows.rename(columns={"VALUE": "Percent"}))])["Sites"].startswith("20:")


@pytest.mark.parametrize(
    "others", [{"event": np.arange(60) // 3}, {"MajorIncident": [True, False] * 30}]
)
def test_numbers_of_events_and_answers_are_no_types(saved, others):
    assert read_events(saved(pd.DataFrame({"start": TIMES} | others)))["type"].nunique() == 1


@pytest.mark.parametrize("style", [{}, {"sep": ";", "decimal": ","}])
@pytest.mark.parametrize("case", [str.upper, str.lower])
def test_a_map_servers_x_and_y_are_degrees(save, style, case):
    rows = pd.DataFrame({"X": FLOW / 7 - 93, "Y": FLOW / 7 + 41, "date": TIMES}).round({"X": 5})
    assert "x" in read_events(rows)
    exported = rows.assign(OBJECTID=range(60)).rename(columns=case)
    events = read_events(save(exported.to_csv(index=False, **style)))
    assert events["lon"].tolist() == rows["X"].tolist()


@pytest.mark.parametrize(("scale", "origin"), [(1, 0), (1000, 500_000)])
def test_a_map_servers_planar_x_and_y_stay_planar(scale, origin):
    x, y = origin + scale * np.random.default_rng(0).uniform(0, 80, (2, 60))
    assert "x" in read_events(pd.DataFrame({"X": x, "Y": y, "FID": range(60), "date": TIMES}))


def test_a_stray_position_can_be_skipped():
    rows = pd.DataFrame({"start": TIMES, "lon": [788.55, *FLOW[1:]], "lat": FLOW})
    with pytest.raises(InputError, match=r"not on Earth.*`skip_invalid=True`"):
        read_events(rows)
    assert read_events(rows, skip_invalid=True)["start"].tolist() == TIMES[1:].tolist()


def test_sheets_on_the_same_events_are_not_pooled(tmp_path):
    calls = pd.DataFrame({"SEQNOS": 1267707 + np.arange(60), "received": TIMES})
    with pd.ExcelWriter(path := tmp_path / "spills.xlsx") as writer:
        calls.to_excel(writer, sheet_name="CALLS", index=False)
        calls[:40].assign(cause="leak").to_excel(writer, sheet_name="DETAILS", index=False)
    with pytest.raises(InputError, match=r'have the same SEQNOS.*`sheet="CALLS"`'):
        read_events(path)
    assert len(read_events(path, sheet="CALLS")) == 60


def test_json_whose_columns_are_named_in_one_text(save):
    rows = [[f"{day:%Y-%m-%d}", flow] for day, flow in zip(DAYS, FLOW, strict=True)]
    reply = [{"ts_id": "458", "columns": "Timestamp,Value", "data": rows}]
    assert read_series(save(json.dumps(reply), "a.json"))["value"].values[0].tolist() == list(FLOW)


@pytest.mark.parametrize(
    "line", ["# missing data indicated by -1.000 for Kp, -1 for ap", "Missing: -1", "NoData=-1"]
)
def test_a_missing_code_that_the_file_states(save, line):
    rows = pd.DataFrame({"date": DAYS, "flow": [-1, *FLOW[1:]], "temp": np.arange(60) - 9})
    path = save(f"Base period: 1901-2000\n{line}\n{rows.to_csv(index=False)}")
    with pytest.warns(StesWarning, match="In flow, -1 is taken as missing"):
        series = read_series(path)
    assert read_series(path, keep_sentinels=True)["flow"].min() == -1
    np.testing.assert_array_equal(series["flow"].values[0], [np.nan, *FLOW[1:]])
    assert series["temp"].values[0].tolist() == rows["temp"].tolist()


@pytest.mark.parametrize(
    ("labels", "are_sites"), [(["negative", "positive"], False), (["Thames", "Severn"], True)]
)
def test_a_key_of_ordinary_words_names_no_sites(labels, are_sites):
    series = read_series(panel(date=DAYS, which=labels))
    assert set(series["site"].values if are_sites else series) == set(labels)


def test_a_key_that_divides_the_regions_names_smaller_sites():
    rows = panel(date=DAYS[:9], PFA=["Kent", "Essex", "Avon", "Devon"], Offence=["theft", "arson"])
    rows["Region"] = np.where(rows["PFA"].isin(["Kent", "Essex"]), "East", "West")
    series = read_series(rows)
    assert list(series["site"]) == ["Avon", "Devon", "Essex", "Kent"]
    assert set(series) == {"theft", "arson"}


@pytest.mark.parametrize(
    ("header", "form", "times"),
    [
        ("yyyyddd", "%Y%j", DAYS),
        ("Date_(dd:mm:yyyy),Time_(hh:mm:ss)", "%d:%m:%Y,%H:%M:%S", TIMES[:12]),
        ("發生日期", "109%m%d", DAYS),
        ("period", "%b %Y - Dec %Y", pd.date_range("2011", periods=9, freq="YS-APR")),
    ],
)
def test_dates_that_their_name_or_form_explains(save, header, form, times):
    path = save(f"{header},flow\n" + "".join(f"{time:{form}},1\n" for time in times))
    assert read_series(path).indexes["time"].equals(times)


@pytest.mark.parametrize(
    "other",
    [
        {"INCIDENT_NUMBER": [f"80-21-{n:06}" for n in range(60)]},
        {"vaccination_date": pd.Series(DAYS[::-1]).where(np.arange(60) % 2 == 0)},
    ],
)
def test_a_case_number_or_a_half_filled_date_is_no_rival(saved, other):
    rows = pd.DataFrame(other | {"bite_date": DAYS, "type": "dog"})
    assert read_events(saved(rows))["start"].tolist() == DAYS.tolist()


def test_a_pair_of_degrees_stands_in_for_columns_that_lost_their_points(saved):
    place = {"Latitude": 4885120, "Longitude": 247443, "Coordonnées": "48.8512,2.47443"}
    events = read_events(saved(pd.DataFrame({"start": TIMES} | place)))
    assert set(zip(events["lon"], events["lat"], strict=True)) == {(2.47443, 48.8512)}


def test_sheets_with_no_variables_in_common_are_no_sites(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "report.xlsx") as writer:
        for sheet, quantity in {"Activity": "visits", "Performance": "rate"}.items():
            columns = {f"{kind} {quantity}": FLOW for kind in ("min", "mean", "max")}
            pd.DataFrame({"date": DAYS} | columns).to_excel(writer, sheet_name=sheet, index=False)
    with pytest.raises(InputError, match=r'no variables in common.*`sheet="Activity"`'):
        read_series(path)
    assert read_series(path, layout="per-file").sizes["site"] == 2


def test_notes_to_the_right_of_the_first_rows_are_passed_over(save):
    notes = [";Period = 1922-12-31", ";", ";Codes:", *[""] * 57]
    rows = (f"{d:%Y-%m-%d};{f};G;;{n}\n" for d, f, n in zip(DAYS, FLOW, notes, strict=True))
    series = read_series(save("Datum;Flow;Quality;;\n" + "".join(rows)))
    assert series["Flow"].values[0].tolist() == FLOW.tolist()


def test_a_place_is_filled_down_though_the_first_is_written_out(saved):
    rows = panel(Geography=["Canada", "Calgary", "Halifax", "Regina"], Year=range(2011, 2021))
    is_written = (rows["Year"] == 2011) | (rows["Geography"] == "Canada")
    series = read_series(saved(rows.assign(Geography=rows["Geography"].where(is_written))))
    assert series.equals(read_series(rows))


def test_footnote_marks_are_counted():
    rows = pd.DataFrame({"date": DAYS[:3], "flow": ["1.5#", "2", "3*"]})
    with pytest.warns(StesWarning, match="footnote marks of 2 numbers"):
        assert read_series(rows)["flow"].values.tolist() == [[1.5, 2, 3]]


def test_districts_of_one_name_are_told_apart_by_their_state():
    rows = panel(YEAR=range(2001, 2013), DISTRICT=["Aa", "Bb", "Cc", "Dd", "Ee", "Balrampur"])
    rows = pd.concat([rows.assign(STATE="UP"), rows[5::6].assign(STATE="CG", VALUE=-1)])
    series = read_series(rows)
    assert series.sizes["site"] == 7
    assert set(series["VALUE"].sel(site="Balrampur CG").values) == {-1}


def test_a_county_that_changes_its_region_stays_one_site():
    rows = panel(YEAR=range(2001, 2013), County=["Aa", "Bb", "Cc", "Dd"])
    rows["Region"] = np.where(rows["YEAR"] > 2010, "East", "West")
    assert list(read_series(rows)["site"]) == ["Aa", "Bb", "Cc", "Dd"]


def test_the_only_date_of_a_bulletin_is_that_of_its_update():
    series = read_series(panel(DateUpdated=DAYS, AgeGroups=["0-9", "10-19"]))
    assert series.indexes["time"].equals(DAYS)


def test_a_date_that_a_third_of_the_rows_have_is_not_their_time(saved):
    begin = pd.Series(DAYS.shift(-90)).where(np.arange(60) % 3 == 0)
    path = saved(pd.DataFrame({"time_tag": DAYS, "flux": FLOW, "avg_begin_date": begin}))
    assert inspect([path])["Span"] == "2020-01-01 to 2020-02-29"


@pytest.mark.parametrize("others", [{"counter_id": 1, "channel_2": FLOW}, {"Sort": 0}])
def test_an_id_or_an_order_is_no_site(others):
    series = read_series(pd.DataFrame({"date": DAYS, "channel_1": FLOW} | others))
    assert series["channel_1"].values.tolist() == [FLOW.tolist()]


def test_yearbooks_on_sheets_named_for_quantities_are_of_one_site(tmp_path):
    months = pd.date_range("2020", periods=12, freq="MS").strftime("%b")
    with pd.ExcelWriter(path := tmp_path / "Mill.xlsx") as writer:
        for value, sheet in enumerate(["Rain", "Mean temperature"]):
            rows = pd.DataFrame({"Year": range(2011, 2021)} | dict.fromkeys(months, value))
            rows.to_excel(writer, sheet_name=sheet, index=False)
    series = read_series(path).sel(site="Mill")
    assert {name: set(each.values) for name, each in series.items()} == {
        "Rain": {0},
        "Mean temperature": {1},
    }


def test_rows_in_quotation_marks_below_a_header_without(save):
    rows = map('"{:%Y-%m-%d},Mill,""{}"""\n'.format, DAYS, FLOW)
    series = read_series(save("date,site,flow\n" + "".join(rows)))
    assert series["flow"].values.tolist() == [FLOW.tolist()]


def test_a_german_year_and_month_with_a_prefix_and_decimal_commas(save):
    months = pd.date_range("2019", periods=60, freq="MS")
    place = {"LINREFX": 355698.1234 + FLOW, "LINREFY": 5645896.1234 + FLOW}
    rows = pd.DataFrame({"UJAHR": months.year, "UMONAT": months.month} | place).round(4)
    events = read_events(save(rows.to_csv(index=False, sep=";", decimal=",")))
    assert events["start"].tolist() == months.tolist()
    assert events["x"].tolist() == rows["LINREFX"].tolist()


def test_seasons_among_the_months_are_totals():
    months = pd.date_range("2020", periods=12, freq="MS").month_name()
    rows = panel(year=[2019, 2020], month=[*months, "Dec–Jan–Feb", "Meteorological year"])
    wanted = rows["VALUE"][rows["month"].isin(months)].tolist()
    assert read_series(rows)["VALUE"].values.tolist() == [wanted]


def test_sheets_for_three_statistics_of_one_quantity_are_of_one_site(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "Mill.xlsx") as writer:
        for name in ("max", "min", "mean"):
            rows = pd.DataFrame({"date": DAYS, f"{name}_c": FLOW})
            rows.to_excel(writer, sheet_name=f"{name} temp", index=False)
    series = read_series(path)
    assert (list(series["site"]), list(series)) == (["Mill"], ["max_c", "min_c", "mean_c"])
