"""The names that people and agencies give their columns, most telling first."""

import re
import unicodedata
from functools import lru_cache

_BRACKETS = re.compile(r"\s*[(\[]([^()\[\]]*)[)\]]\s*$")
_TIME_WORD = r"time|(uhr)?zeit|(?<=.)tm\b|\b(hour|hr|hh|hhmm|hora|heure)\b"
_DATE_WORD = r"date|datum|fecha|dt\b|\b(day|of|on|at|local|utc|gmt)\b"


@lru_cache(2**16, typed=True)  # a wide table asks for each of its names several times
def key(name: object) -> str:
    """A name without its case, spaces and punctuation.

    >>> key(" Station_ID"), key("Date/Time")
    ('stationid', 'datetime')
    """
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", str(name)).casefold())


def stem(name: str) -> str:
    """The key of a name without what follows it in brackets.

    >>> stem("Longitude (x)")
    'longitude'
    """
    return key(_BRACKETS.sub("", name))


def bracketed(name: str) -> str:
    """What follows a name in brackets, which is often a unit or a time zone."""
    found = _BRACKETS.search(name)
    return found[1].strip() if found else ""


def words(name: str) -> list[str]:
    """The words of a name, in lower case."""
    return re.findall(r"[^\W\d_]+", name.casefold())


def subject(name: str) -> str:
    """What a column of dates or times is about: its key without the words for date and time.

    >>> subject("CMPLNT_FR_DT"), subject("CmplntFrTm"), subject("Time of day (UTC)")
    ('cmplntfr', 'cmplntfr', '')
    """
    return key(re.sub(f"{_TIME_WORD}|{_DATE_WORD}", "", _spaced(name)))


def says_time(name: str) -> bool:
    """Whether a name has a word for the time of day."""
    return bool(re.search(_TIME_WORD, _spaced(name)))


def _spaced(name: str) -> str:
    return re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", _BRACKETS.sub("", name)).casefold()


def keys(text: str) -> tuple[str, ...]:
    """The keys of some names, which spaces separate."""
    return tuple(key(name) for name in text.split())


DATE = keys(
    "datetime timestamp date_time_utc datetime_utc date date_utc activity_start_date sample_date "
    "sample_dt obs_date observation_date local_date peak_dt lev_dt measurement_dt datum fecha"
)
TIME = DATE + keys("time time_utc valid valid_time observation_time time_step step t period")
CLOCK = keys(
    "time time_utc activity_start_time activity_start_time_time sample_time sample_tm hour hr hh"
)
STARTS = (*keys("start begin from event sample activity_start"), "")
ENDS = keys("end stop finish to until")
"""The subjects of the times at which something starts, and ends."""
ZONE = keys("timezone cz_timezone tz tz_cd utc_offset")
YEAR = keys("year yr yyyy yy")
MONTH = keys("month mon mo mm")
DAY = keys("day dy dd")
DAY_OF_YEAR = keys("doy day_of_year yday julian_day")
WEEK = keys("week iso_week")
MINUTE = keys("minute")
MONTHS = [
    (name[:3], name)
    for name in keys(
        "January February March April May June July August September October November December"
    )
]

SITE = keys(
    "site site_id site_no site_number site_code station_id station station_no station_number "
    "station_code climate_id monitoring_location_identifier monitoring_location_id "
    "location_identifier location_id gauge_id gauge gage_id gage stn stn_id stid sensor_id sensor "
    "well_id well location"
)
NAME = keys("name site_name station_name station_nm monitoring_location_name location_name")
AREA = keys("id code city district county region state province country")
"""Columns that describe a site, or are the site where there is no better column."""
LON = keys(
    "lon longitude long lng dec_long_va longitude_measure monitoring_location_longitude "
    "decimal_longitude lon_dd longitude_dd station_longitude"
)
LAT = keys(
    "lat latitude dec_lat_va latitude_measure monitoring_location_latitude "
    "decimal_latitude lat_dd latitude_dd station_latitude"
)
X = keys("x easting x_coord x_coordinate")
Y = keys("y northing y_coord y_coordinate")
SITE_TRAITS = keys(
    "elevation elevation_m elev altitude alt agency network basin river drainage_area huc"
)

VARIABLE = keys("variable parameter parameter_name characteristic_name element analyte pollutant")
VALUE = keys("value result result_value result_measure_value data_value measurement")
UNIT = keys("unit units result_unit result_measure_measure_unit_code unit_of_measure uom")
LIMIT = keys(
    "detection_limit quantitation_limit reporting_limit "
    "detection_quantitation_limit_measure_measure_value"
)

FLAG_WORDS = frozenset(
    keys(
        "flag flags mflag qflag sflag cd attributes qualifier qualifiers qual quality qc qa "
        "remark remarks comment comments note notes status symbol approval"
    )
)
QUANTITY_WORDS = frozenset(
    keys(
        "value prcp precip precipitation pr ppt rain rainfall snow snwd tmax tmin tavg tmean tas "
        "tasmax tasmin temp temperature flow streamflow discharge stage level humidity rh wind "
        "pressure weather cases count concentration turbidity ozone"
    )
)


def is_flag(name: str) -> bool:
    """Whether a column or variable qualifies values, rather than holding them.

    >>> is_flag("Max Temp Flag"), is_flag("PRCP_ATTRIBUTES"), is_flag("Cd"), is_flag("flow")
    (True, True, False, False)
    """
    parts = words(_BRACKETS.sub("", name))
    if parts[-1:] == ["cd"]:  # also cadmium
        return name.endswith("_cd")
    return bool(parts) and (parts[-1] in FLAG_WORDS or parts[0] in ("flag", "qc"))


def quantity(name: str) -> str | None:
    """The word in a name that says what was measured, if there is a usual one."""
    return next((word for word in words(name) if word in QUANTITY_WORDS), None)
