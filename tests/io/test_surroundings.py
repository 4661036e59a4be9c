"""A table is found among whatever a provider writes above, within and below it."""

import json
import zipfile

import numpy as np
import pandas as pd
import pytest

from stes import InputError, StesWarning, read_events, read_series

pytestmark = pytest.mark.filterwarnings("ignore::stes.runtime.errors.StesWarning")

DAYS = pd.date_range("2019-12-20", periods=40)
RAIN = np.arange(40) / 4 + 0.25


def rows(form="{day:%Y-%m-%d},{rain}"):
    return "".join(form.format(day=d, rain=r) + "\n" for d, r in zip(DAYS, RAIN, strict=True))


def assert_is_the_record(series):
    assert series.indexes["time"].equals(DAYS)
    assert next(iter(series.values())).values.tolist() == [RAIN.tolist()]


SPACED = rows("{day:%Y-%m-%d}   {rain}")
FILES = {
    "labels and values": "Station:,Mill\nRiver:,Aa\nsince:,1991-11-25\nKdy,Úhrn\n" + rows(),
    "a table of details": "Date from,Height\n1863-01-01,73\n1974-07-01,70\nDate,Rain\n" + rows(),
    "details under the header": "Date,Rain\nUnit,mm\nSeries type,Original\nCount,40\n" + rows(),
    "a rule under the header": "Date   Rain\n------  ----\n" + SPACED + "------  ----\n",
    "prose with more words than cells": "A line of prose on this gauge.\n" * 60
    + "Date Rain (mm)\n"
    + SPACED,
    "a quotation in the title": '"Rain" at the mill, 2020\nDate,Rain\n' + rows(),
    "summaries below": "Date,Rain\n" + rows() + "Máximo*,10\nTrend,0.25\n2019-2020,5\nEnd\n",
    "long notes below": "Date,Rain\n" + rows() + "These are notes, with commas, on it all\n" * 30,
    "a header with no name for the time": "  Mill\n" + rows("{day:%Y-%m-%d};{rain}"),
    "one name above a split date": "#  Date  Rain\n#-----\n" + rows("{day:%Y %m %d}  {rain}"),
    "remarks in the header": 'Date,Value,"Station no. 5","Rain in mm"\n' + rows(),
    "each line saved as one cell": "".join(
        '"' + line.replace('"', '""') + '"\n' for line in ('Date,"Rain"\n' + rows()).splitlines()
    ),
    "no header": rows(),
    "no header, but details and flags": "name,Mill\nfirst,2019-12-20\n"
    + rows().replace("5\n", "5,M\n", 25),
}


@pytest.mark.parametrize("way", FILES)
def test_the_record_is_found(save, way):
    assert_is_the_record(read_series(save(FILES[way].encode())))


def test_a_mistyped_last_date_is_no_note(save):
    with pytest.raises(InputError, match="'2020-31-31' at line 42"):
        read_series(save("Date,Rain\n" + rows() + "2020-31-31,4\n"))


def test_events_with_no_date_are_neither_header_nor_notes(save):
    undated = "Hail,,north\n"
    text = "type,start,part\n" + undated * 3 + rows("Wind,{day:%Y-%m-%d},south") + undated
    assert read_events(save(text))["type"].value_counts().to_dict() == {"Wind": 40, "Hail": 4}


def test_names_are_not_shifted_onto_a_last_column_of_flags(save):
    assert_is_the_record(read_series(save("Kdy,Úhrn\n" + rows("{day:%Y-%m-%d},{rain},ok"))))


@pytest.mark.parametrize("first", [2, 9])
def test_a_longer_part_of_a_joined_file_does_not_hide_the_first(save, first):
    lines = rows().splitlines(keepends=True)
    parts = (["Date,Rain\n", *part] for part in (lines[:first], lines[first:]))
    assert_is_the_record(read_series(save("# a new export\n".join(map("".join, parts)))))


def test_several_unnamed_columns_of_numbers_are_asked_about(save):
    with pytest.raises(InputError, match="has no header"):
        read_series(save(rows("{day:%Y-%m-%d},{rain},{rain}")))


def test_commas_in_a_last_column_of_text_stay_in_it(save):
    events = read_events(save("type,start,source\n" + rows("Hail,{day:%Y-%m-%d},Survey, part two")))
    assert set(events["source"]) == {"Survey, part two"}


def test_a_row_with_too_many_cells_can_be_skipped(save):
    path = save("type,start,size\n" + rows("Hail,{day:%Y-%m-%d},1") + "Hail,big,2020-03-01,2\n")
    with pytest.raises(InputError, match="`skip_invalid=True`"):
        read_events(path)
    assert len(read_events(path, skip_invalid=True)) == 40


@pytest.mark.parametrize(
    "header", [",A,,B,\nDate,Flow,Stage,Flow,Stage\n", "Date,A,A,B,B\n,Flow,Stage,Flow,Stage\n"]
)
def test_a_header_of_two_rows_names_sites_and_variables(save, header):
    series = read_series(save(header + rows("{day:%Y-%m-%d},1,2,{rain},4")))
    assert (list(series["site"]), list(series)) == (["A", "B"], ["Flow", "Stage"])
    assert series["Flow"].values.tolist() == [[1] * 40, RAIN.tolist()]


def test_names_that_repeat_are_completed_from_the_next_row(save):
    series = read_series(save("Date,Mean,Mean\n,NO2,O3\n" + rows("{day:%Y-%m-%d},1,{rain}")))
    assert series["Mean, O3"].values.tolist() == [RAIN.tolist()]


def test_dates_in_the_names_of_columns_may_follow_a_word(save):
    series = read_series(save("County,Cases 03-12-2020,Cases 03-13-2020,Cases 03-14-2020\nA,1,2,3"))
    assert series["value"].sel(site="A", time="2020-03-13") == 2


def test_a_position_above_the_header_shows_the_decimal_mark(save):
    series = read_series(save("#latitude;52.13204\ndate;value\n" + rows("{day:%Y-%m-%d};12.758")))
    assert series["value"].max() == 12.758


def test_shapes_may_be_geojson(save):
    shape = "{'type': 'Point', 'coordinates': [-79.4, 43.7]}"
    assert read_events(save(f'type,start,geometry\nA,1,"{shape}"')).geometry.x.tolist() == [-79.4]


TIMES = DAYS.strftime("%Y-%m-%d").tolist()
PAIRS = list(zip(TIMES, RAIN, strict=True))
REPLIES = {
    "a list for each column": {"daily": {"time": TIMES, "rain": RAIN.tolist()}, "units": {}},
    "a first row of names": [["date", "rain"], *PAIRS],
    "names beside the rows": {"columns": [{"name": "date"}, {"name": "rain"}], "data": PAIRS},
    "pairs": {"name": "Mill", "data": PAIRS},
    "times as keys": {time: {"Mill": {"rain": rain}} for time, rain in PAIRS},
    "times within variables": {"parameter": {"rain": dict(PAIRS)}},
}


@pytest.mark.parametrize("way", REPLIES)
@pytest.mark.parametrize("name", ["reply.json", "reply.txt"])
def test_json_in_any_layout(save, way, name):
    assert_is_the_record(read_series(save(json.dumps(REPLIES[way]), name)))


@pytest.mark.parametrize("name", ["gauge.zip", "gauge.txt.zip"])
@pytest.mark.parametrize("is_json", [False, True])
def test_a_file_in_an_archive_can_be_named(tmp_path, name, is_json):
    content = json.dumps(next(iter(REPLIES.values()))) if is_json else "Date,Rain\n" + rows()
    with zipfile.ZipFile(path := tmp_path / name, "w") as archive:
        archive.writestr("snow.txt", "Date,Snow\n")
        archive.writestr("rain.txt", content)
    with pytest.raises(InputError, match=r'`sheet="rain.txt"`'):
        read_series(path)
    assert_is_the_record(read_series(path, sheet="rain.txt"))


def test_the_files_that_describe_an_archives_data_are_passed_over(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "gauge.zip", "w") as archive:
        archive.writestr("Metadata_gauge.csv", "name,height\nMill,12\n")
        archive.writestr("notes/README.txt", "A gauge")
        archive.writestr("rain.csv", "Date,Rain\n" + rows())
    with pytest.warns(StesWarning, match="only rain.csv is read"):
        assert_is_the_record(read_series(path))


def workbook(path, **sheets):
    with pd.ExcelWriter(path) as writer:
        for name, columns in sheets.items():
            pd.DataFrame({"date": DAYS} | columns).to_excel(writer, sheet_name=name, index=False)
    return path


def test_sheets_named_for_quantities_are_variables_of_one_site(tmp_path):
    path = workbook(tmp_path / "Mill.xlsx", rain={"RR": RAIN}, tmax={"TX": RAIN + 1})
    series = read_series(path)
    assert (list(series["site"]), list(series)) == (["Mill"], ["RR", "TX"])


def test_sheets_that_do_not_go_together_are_named(tmp_path):
    path = workbook(tmp_path / "a.xlsx", one={"G1": RAIN, "G2": RAIN}, two={"rain": 1, "tmax": 2})
    with pytest.raises(InputError, match=r'not of one layout.*`sheet="one"`, `sheet="two"`'):
        read_series(path)


def test_a_blank_type_loses_no_event(save):
    with pytest.warns(StesWarning, match="blank type is taken as unknown, at line 3"):
        events = read_events(save("type,start\nHail,1\n,2"))
    assert events["type"].tolist() == ["Hail", "unknown"]


def test_columns_with_no_header_can_still_be_named_by_their_place(save):
    assert read_events(save(rows()), columns={"start": "column 1"})["start"].tolist() == list(DAYS)
