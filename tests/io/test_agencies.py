"""Agencies' downloads: layouts made here, and the real files against their raw text."""

import numpy as np
import pandas as pd
import pytest

import stes
from stes.io.events.reader import read_events
from stes.io.series.reader import read_series
from stes.runtime.errors import InputError, StesWarning

pytestmark = pytest.mark.filterwarnings("ignore::stes.runtime.errors.StesWarning")


def dly(start, *slots):
    return start + "".join(slots) + "-9999   " * (31 - len(slots)) + "\n"


def test_ghcn(save):
    rain = dly("XX000000001202102PRCP", "  254  7", "    0T 7", "    0P 7", " 9000 X7")
    path = save((rain + dly("XX000000001202102TMIN", "  -33  7").rstrip()).encode(), "a.dly")
    sites = save("XX000000001  40.5000  -70.2500   10.0 MA MILL POND", "ghcnd-stations.txt")
    with pytest.warns(StesWarning, match="flags 2 values"):
        series = read_series(path, sites=sites)
    assert series.sizes["time"] == 28
    np.testing.assert_equal(series["PRCP"].values[0, :5], [25.4, 0, np.nan, np.nan, np.nan])
    assert (series["TMIN"][0, 0], series["TMIN"].units) == (-3.3, "degC")
    assert (series["lon"].item(), series["name"].item()) == (-70.25, "MILL POND")
    assert read_series(path, keep_flagged=True)["PRCP"].values[0, 2:4].tolist() == [0, 900]
    with pytest.raises(InputError, match="Line 2"):
        read_series(save(rain + rain[:100], "cut.dly"))


def test_climate_data_online_flags(save):
    text = """
        STATION,DATE,PRCP,PRCP_ATTRIBUTES
        X1,2020-01-01,0.5,",,7,0700"
        X1,2020-01-02,9.9,",X,7,0700"
        X1,2020-01-03,0.0,"P,,7,"
        X1,2020-01-04,0.0,"T,,7,"
    """
    series = read_series(save(text))
    assert list(series) == ["PRCP"]
    np.testing.assert_equal(series["PRCP"].values, [[0.5, np.nan, np.nan, 0]])


def test_environment_canada_flags(save):
    text = """
        Station Name,Climate ID,Date/Time (LST),Year,Time (LST),Rain (mm),Rain Flag
        HILL,0123,2020-01-01 00:00,2020,00:00,1,
        HILL,0123,2020-01-01 01:00,2020,01:00,40,A
    """
    series = read_series(save(text))
    assert list(series) == ["Rain (mm)"]
    np.testing.assert_equal(series["Rain (mm)"].values, [[1, np.nan]])


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("0.10,61", {"in": 0.1, "degF": 61}),
        ("0,61", {"in": 0, "degF": 61}),
        ("2.5,16.1", {"mm": 2.5, "degC": 16.1}),
        ("25,161", {"mm": 2.5, "degC": 16.1}),
    ],
)
def test_noaas_three_systems_of_units(save, cells, expected):
    series = read_series(save(f"STATION,DATE,PRCP,TMAX,PRCP_ATTRIBUTES\nX1,2020-01-01,{cells},"))
    assert {array.units: array.item() for array in series.values()} == expected


def test_metric_and_standard_downloads_are_not_mixed(save):
    files = [
        save(f"STATION,NAME,DATE,PRCP\nX{n},HILL,2020-01-01,{rain}", f"{n}.csv")
        for n, rain in enumerate(["1.00", "25.4"])
    ]
    assert list(read_series(files)) == ["PRCP (in)", "PRCP (mm)"]


def test_ecad_with_its_legend(save):
    text = """
        EUROPEAN CLIMATE ASSESSMENT & DATASET (ECA&D), file created on 01-02-2020
        FILE FORMAT (MISSING VALUE CODE IS -9999):

        01-06 SOUID: Source identifier
        08-15 DATE : Date YYYYMMDD
        17-21 TX   : maximum temperature in 0.1 &#176;C
        23-27 Q_TX : quality code for TX (0='valid'; 1='suspect'; 9='missing')

        This is the blended series of station OAKFORD, FRANCE (STAID: 7).

         SOUID,    DATE,   TX, Q_TX
           501,19990301,  134,    0
           501,19990302,  934,    1
    """
    [(name, highs)] = read_series(save(text, "a.txt")).items()
    assert (name, highs.units) == ("TX", "°C")
    np.testing.assert_equal(highs.values, [[13.4, np.nan]])


def test_knmi_with_its_legend(save):
    text = """
        # STN      LON(east)   LAT(north)     ALT(m)  NAME
        # 901:         5.100       52.200       1.90  DE EIK
        # T        = Temperatuur (in 0.1 graden Celsius) op 1.50 m hoogte;
        # RH       = Uursom van de neerslag (in 0.1 mm) (-1 voor <0.05 mm);
        #
        # STN,YYYYMMDD,   HH,   DD,    T,   RH
        #
          901,20100101,   23,  180,   -1,   -1
          901,20100101,   24,  190,   43,   12
    """
    series = read_series(save(text, "a.txt"))
    assert list(series) == ["DD", "T", "RH"]
    assert list(series.indexes["time"].strftime("%d %H")) == ["01 23", "02 00"]
    found = [series[name].values[0] for name in ("T", "RH", "RH_high")]
    np.testing.assert_equal(found, [[-0.1, 4.3], [np.nan, 1.2], [0.05, np.nan]])
    assert (series["lon"].item(), series["name"].item()) == (5.1, "DE EIK")


@pytest.mark.parametrize(
    "text",
    [
        """
        x,y,STATION_NAME,CLIMATE_IDENTIFIER,ID,LOCAL_DATE,LOCAL_YEAR,TOTAL_RAIN,TOTAL_RAIN_FLAG
        -63.5,44.9,HILL,0123,0123.2020.1.1,2020-01-01 00:00:00,2020,1,
        -63.5,44.9,HILL,0123,0123.2020.1.2,2020-01-02 00:00:00,2020,40,A
        """,
        """
        "Station Name","HILL"
        "Latitude","44.9"
        "Longitude","-63.5"

        "Legend"
        "A","Accumulated"

        "Date/Time","Year","Month","Day","Data Quality","Total Rain (mm)","Total Rain Flag"
        "2020-01-01","2020","01","01","","1",""
        "2020-01-02","2020","01","02","","40","A"
        """,
    ],
)
def test_environment_canadas_other_downloads(save, text):
    [rain] = read_series(save(text)).values()
    np.testing.assert_equal(rain.values, [[1, np.nan]])
    assert rain["lon"].item() == -63.5


def test_water_survey_of_canada(save):
    text = """
        Daily Discharge (m3/s) (PARAM = 1) and Daily Water Level (m) (PARAM = 2)
         ID,PARAM,Date,Value,SYM
        08XX001,1,2000/01/13,1080,
        08XX001,2,2000/01/13,3.5,B
    """
    found = {name: (array.item(), array.units) for name, array in read_series(save(text)).items()}
    assert found == {"discharge": (1080, "m3/s"), "level": (3.5, "m")}


def test_a_county_warning_has_no_polygon_times(save):
    text = """
        WFO,ISSUED,EXPIRED,PHENOM,SIG,ETN,POLY_BEG,POLY_END
        AAA,202401011000,202401011100,TO,W,1,202401011010,202401011020
        AAA,202401011000,202401011100,TO,W,1,,
    """
    events = read_events(save(text))
    assert (events["end"] - events["start"]).dt.seconds.tolist() == [600, 3600]


def test_rdb_with_several_sites(save):
    text = """
        #    USGS 00000001 UPPER CREEK
        #    USGS 00000002 LOWER CREEK
        #    TS   parameter     Description
        #    11       00060     Discharge, cubic feet per second
        agency_cd|site_no|datetime|tz_cd|11_00060|11_00060_cd
        5s|15s|20d|6s|14n|10s
        USGS|00000001|2020-11-01 01:30|EDT|5|A
        USGS|00000001|2020-11-01 01:30|EST|Ice|A
        #    22       00060     Discharge, cubic feet per second
        #    23       00010     Temperature, water, degrees Celsius
        agency_cd|site_no|datetime|tz_cd|23_00010|23_00010_cd|22_00060|22_00060_cd
        5s|15s|20d|6s|14n|10s|14n|10s
        USGS|00000002|2020-11-01 00:30|CST|8.5|P|7|P
    """
    series = read_series(save(text.replace("|", "\t"), "a.rdb"))
    assert list(series) == ["discharge", "temperature_water"]
    assert list(series.indexes["time"].strftime("%H:%M")) == ["05:30", "06:30"]
    np.testing.assert_equal(series["discharge"].values, [[5, np.nan], [np.nan, 7]])
    assert list(series["name"]) == ["UPPER CREEK", "LOWER CREEK"]
    assert series["temperature_water"].units == "degrees Celsius"


def test_water_samples(save):
    header = (
        "MonitoringLocationIdentifier,ActivityTypeCode,ActivityStartDate,CharacteristicName,"
        "ResultSampleFractionText,ResultMeasureValue,ResultMeasure/MeasureUnitCode,"
        "ResultDetectionConditionText,DetectionQuantitationLimitMeasure/MeasureValue,"
        "DetectionQuantitationLimitMeasure/MeasureUnitCode"
    )
    text = f"""
        {header}
        A,Sample-Routine,2020-01-01,Lead,Total,4,ug/l,,,
        A,Sample-Routine,2020-01-01,Lead,Dissolved,1,ug/l,,0.001,mg/l
        A,Quality Control Sample-Lab Spike,2020-01-01,Lead,Total,99,ug/l,,,
        A,Sample-Routine,2020-02-01,Lead,Total,,,Not Detected,0.5,ug/l
        A,Sample-Routine,2020-02-01,Lead,Dissolved,,ug/l,Not Detected,0.001,mg/l
    """
    series = read_series(save(text))
    np.testing.assert_equal(series["Lead, Total"].values, [[4, np.nan]])
    np.testing.assert_equal(series["Lead, Total_high"].values, [[np.nan, 0.5]])
    np.testing.assert_equal(series["Lead, Dissolved (mg/l)_high"].values, [[np.nan, 0.001]])


def test_storm_events_of_1950(save):
    text = """
        BEGIN_YEARMONTH,BEGIN_DAY,BEGIN_TIME,END_YEARMONTH,END_DAY,END_TIME,EVENT_TYPE,CZ_TIMEZONE
        195004,8,5,195004,8,1445,Tornado,CST
        202001,31,2300,202002,1,0,Hail,GST10
    """
    events = read_events(save(text))
    assert list(events["start"].dt.strftime("%F %R")) == ["1950-04-08 06:05", "2020-01-31 13:00"]
    assert list(events["end"].dt.strftime("%F %R")) == ["1950-04-08 20:45", "2020-01-31 14:00"]


def test_hek(save):
    box, outline = "POLYGON((0 0,900 0,900 9,0 9,0 0))", "POLYGON((0 0,900 0,0 9,0 0))"
    rows = [
        ("event_type", "event_starttime", "hpc_coord", "hpc_bbox", "hpc_boundcc", "frm_specificid"),
        ("AR", "2012-02-01T02:00:00", "POINT(1 1)", box, outline, "track 1"),
        ("FL", "2012-02-01T03:00:00", "POINT(1 1)", box, "", ""),
    ]
    events = read_events(save("\n".join(map("\t".join, rows)), "a.txt"))
    assert events.area.tolist() == [4050, 8100]
    assert events.crs is None
    assert events["frm_specificid"][0] == "track 1"
    assert not {"id", "end"} & set(events)


def test_warnings_are_evolving_regions(save):
    text = """
        wfo,phenomena,significance,eventid,issue,polygon_begin,polygon_end,wkt
        AAA,TO,W,1,2024-01-01 00:00Z,2024-01-01 00:10Z,2024-01-01 00:20Z,POINT (1 1)
        BBB,TO,W,1,2024-01-01 00:00Z,2024-01-01 00:00Z,2024-01-01 00:20Z,POINT (2 2)
    """
    events = read_events(save(text))
    assert events["id"].tolist() == ["2024.AAA.TO.W.1", "2024.BBB.TO.W.1"]
    assert events["start"].dt.minute.tolist() == [10, 0]


@pytest.mark.parametrize(
    ("name", "variable", "site", "time", "value"),
    [
        ("agencies/RDB1Example.txt", "discharge", "02177000", "2012-09-18", 1470),
        ("agencies/Wildcat*", "discharge", "03335000", "1954-06-02", 1950),
        ("agencies/USC00198757.dly", "TMIN", "USC00198757", "1972-11-02", -0.6),
        ("agencies/USC00411885.dly", "TMAX", "USC00411885", "1912-01-26", 22.2),
        ("agencies/death_valley*", "TMIN", "USC00042319", "2018-01-02", 38),
        ("agencies/jeffco*", "PRCP", "US1COJF0101", "2002-10-16", 0),
        ("agencies/en_climate*", "Min Temp (°C)", "8403603", "2024-01-02", -6.9),
        ("agencies/Example*", "DO", "ABT-077", "2022-05-15 06:10", 7.96),
        ("stations/northeast_prcp_in.csv", "value", "USC00068138", "2012-01-02", 0.1),
    ],
)
def test_real_series(data, name, variable, site, time, value):
    assert read_series(data / name)[variable].sel(site=site, time=time) == value


def test_real_long_table_whole(data):
    raw = pd.read_csv(data / "agencies/jeffco_2002-2003.csv")
    series = read_series(data / "agencies/jeffco_2002-2003.csv")
    np.testing.assert_equal(
        series["PRCP"].values, raw.pivot_table("PRCP", "STATION", "DATE", dropna=False).values
    )
    assert series["lat"].sel(site="US1COJF0101") == 39.2519


def test_real_site_tables(data, save):
    sites = data / "agencies/waterservices_site.txt"
    series = read_series(save("time,01491000,01645000\n1,1,2"), sites=sites)
    assert series["lon"].values.tolist() == [-75.7858056, -77.33577778]
    assert series["huc_cd"][0] == "02060005"
    assert read_series(data / "agencies/Example*")["lat"].sel(site="ABT-026") == 42.465938


def test_real_water_quality_portal(data):
    with pytest.raises(InputError, match=r"<33.3 .line 795"):
        read_series(data / "agencies/wqp_*")
    series = read_series(data / "agencies/wqp_*", duplicates="max")
    assert series.sizes["site"] == 112
    assert series["lat"].sel(site="USGS-473633101161400") == 47.6091659
    sample = series.sel(site="WIDNR_WQX-133528", time="2002-08-26 12:20")
    assert sample["Cryptosporidium (no unit)_high"] == 33.3
    raw = pd.read_csv(data / "agencies/wqp_narrowresult.csv", dtype=str)
    counts = raw["ResultMeasureValue"][raw["ResultMeasure/MeasureUnitCode"] == "oocyst/10L"]
    assert series["Cryptosporidium (oocyst/10L)"].max() == counts.astype(float).max()


def test_real_dly_and_csv_agree(data):
    forms = [("2012-2016.dly", 25.4), ("mm.csv", 25.4), ("in.csv", 1)]
    series = [read_series(data / f"stations/northeast_prcp_{name}") for name, _ in forms]
    np.testing.assert_equal(series[0]["PRCP"].values, series[1]["value"].values)
    first, *others = (
        stes.similarity(stes.detect(one, f">= {inch}"))
        for one, (_, inch) in zip(series, forms, strict=True)
    )
    for other in others:
        pd.testing.assert_frame_equal(first, other)


@pytest.mark.parametrize(
    ("name", "rows", "kind", "start", "x"),
    [
        ("points/dc_*", 5480, "THEFT F/AUTO", "2024-02-12 18:19Z", -76.9940969743),
        ("points/noaa_*", 15447, "Winter Weather", "2019-01-29 12:00-05:00", np.nan),
        ("points/usgs_*", 12397, "earthquake", "2020-01-28T23:20:04.732Z", -149.9089),
        ("regions/nws_*", 478, "SV", "2024-05-21 01:07-05:00", -96.94),
        ("regions/hek_2012_02", 3415, "AR", "2012-02-01T02:49:13", 855.3),
        ("regions/hek_api*", 89, "CH", "2013-01-31T20:13:31", -398.1),
        ("regions/dmlab*", 10029, "dmlab_tracked_untyped", 13358, 780),
    ],
)
def test_real_events(data, name, rows, kind, start, x):
    events = read_events(data / name, skip_invalid=True)
    first = events.iloc[0]
    assert (len(events), first["type"]) == (rows, kind)
    assert first["start"] == (pd.Timestamp(start) if isinstance(start, str) else start)
    np.testing.assert_equal(first["lon"] if "lon" in events else first["geometry"].bounds[0], x)


def test_real_backward_warnings(data):
    with pytest.raises(InputError, match=r"3 rows .*line 191, 205, 446.*`skip_invalid=True`"):
        read_events(data / "regions/nws_*")


def test_real_puerto_rico(data):
    raw = pd.read_csv(data / "points/usgs_comcat_2020-01.csv")
    raw = raw.query("-68 <= longitude <= -65 and 17 <= latitude <= 19 and mag >= 4")
    options = {"columns": {"type": "mag"}, "bins": [2, 4], "bbox": [-68, 17, -65, 19]}
    events = read_events(data / "points/usgs_*", types="mag 4+", **options)
    assert events["id"].tolist() == raw["id"].tolist() != []
