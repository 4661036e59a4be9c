"""List the conventional terms for each kind of column, and tell what a name speaks of.

Each list is in order of preference.
"""

import re
from functools import lru_cache

from stes.io.tables.names import bare, key, keys, parts, spaced, tokens, words

_TIME_WORD = (
    r"time|(uhr)?zeit|stunde|(?<=.)tm\b|時刻|時間|时间|시간|시각|время"
    r"|\b(hours?|hr|hh|hhmm|hora|horario|heure|ora|tid|tijd|uur|saat|jam|klo|godzina|[cč]as)\b"
)
_DATE_WORD = (
    r"date|datum|fecha|dt\b|日期|日付|年月日|일자|날짜|일시|дата"
    r"|\b(day|data|dato|dia|tarihi?|tanggal|pvm|of|de|do|da|on|at|local|utc|gmt)\b"
)

DATE = keys(
    "datetime timestamp date_time_utc datetime_utc date date_utc activity_start_date sample_date "
    "sample_dt obs_date observation_date local_date peak_dt lev_dt measurement_dt datum fecha "
    "yyyymmdd 日期 日付 年月日 일시 일자 날짜 дата"
)
TIME = DATE + keys("time time_utc valid valid_time observation_time time_step step t period")
CLOCK = keys(
    "time time_utc activity_start_time activity_start_time_time sample_time sample_tm hour hr hh "
    "hhmm hora heure stunde uur ora godzina saat jam klo timme 時"
)
STARTS = (*keys("start begin from event sample activity_start occurred"), "")
ENDS = keys("end stop finish to until")
"""These words mark a date or time column as an end, as `STARTS` mark it as a start."""
ZONE = keys("timezone cz_timezone tz tz_cd utc_offset")
YEAR = keys(
    "year yr yyyy yy jahr jaar año anio anno année år rok vuosi tahun 年 年份 years anos any aaaa "
    "jjjj yil év leto godina год 年度 년 연도 ปี năm"
)
MONTH = keys(
    "month mon mo mm mnth mth monat maand mes mese mois månad miesiąc kk bulan 月 月份 months "
    "meses måned měsíc mesiac mesec kuukausi kuu hónap месяц 월 เดือน tháng"
)
DAY = keys(
    "day dy dd da tag dag día giorno jour dzień pv 日 day_of_month dia_del_mes dia_mes den päivä "
    "gün день 일"
)
DAY_OF_YEAR = keys("doy day_of_year yday jday julian_day")
WEEK = keys(
    "week iso_week wk week_no week_number epi_week mmwr_week woche semana semaine settimana "
    "vecka viikko teden týden tydzień uke uge hafta 週 周"
)
MINUTE = keys("minute minuto")
_DATE_WORDS = frozenset(
    YEAR
    + MONTH
    + DAY
    + DATE
    + keys("data dato tarih tanggal pvm period periode perioden periodo aika")
)
_DATE_WORDS -= {"mm", "da", "any", "den"}

SITE = keys(
    "site site_id site_no site_number site_code station_id station station_no station_number "
    "station_code climate_id monitoring_location_identifier monitoring_location_id "
    "location_identifier location_id gauge_id gauge gage_id gage stn stn_id stid sensor_id sensor "
    "staid well_id well location"
)
SITE_WORDS = frozenset(
    keys(
        "site sites station stations gauge gage stn estacion estacao estacio stazione poste posto "
        "postos well monitor monitoring messstelle messstellen stasjon stacja stacji stanice "
        "stasiun istasyon asema stöð станция 지점 지점명 測站 测站 站点 観測所 地点"
    )
)
PLACE_WORDS = SITE_WORDS | frozenset(
    keys(
        "location place area areaname region regions state county country countries district city "
        "town province prefecture municipality borough boro ward precinct beat neighborhood "
        "neighbourhood zip zipcode postcode zone board jurisdiction territory basin catchment "
        "river lake dam reservoir well hospital facility fips iso3 nuts geo entity ort land kreis "
        "landkreis kanton canton gemeinde gemeente provincie kommun kommune commune departement "
        "departamento distrito municipio estado uf provincia regione comune comuna ciudad cidade "
        "bundesland bairro barrio beach pond stream course aquifer borehole catchments postal "
        "locality locatie lieu localidad localidade municipios entidad regiao regio bezirk fylke "
        "län maakunta kunta kraj okres województwo powiat provinsi kabupaten geography nation lga "
        "territorio wwtp sewershed comunidad obec paikka område områden regio school gmina force "
        "authority council governorate division subdivision oblast 地区 都道府県 縣市 지역"
    )
)
GROUP_WORDS = frozenset(
    keys(
        "age ages agegroup sex gender race ethnicity category disease pathogen virus variant "
        "result status outcome target scenario model metric cause offence offense crime type "
        "subtype product products measure statistic alter altersgruppe geschlecht edad sexo sexe "
        "idade leeftijd geslacht ålder kön alder kjønn 연령대 성별 年齢 性別 年齡"
    )
)
ID_WORDS = frozenset(
    keys("id no nr num number code key identifier name codigo nombre nom cod de da nome kod loc")
)
NAME = keys("name site_name station_name station_nm staname monitoring_location_name location_name")
AREA = keys("id code city district county region state province country")
"""Columns with these names are site metadata, or the site id if there is no better one."""
LON = keys(
    "lon longitude longtitude long lng dec_long_va longitude_measure monitoring_location_longitude "
    "decimal_longitude lon_dd longitude_dd station_longitude longitud länge boylam bujur 経度 "
    "經度 经度 경도 längengrad lengdegrad longitudine долгота długość"
)
LAT = keys(
    "lat latitude lattitude dec_lat_va latitude_measure monitoring_location_latitude "
    "decimal_latitude lat_dd latitude_dd station_latitude latitud breite enlem lintang 緯度 纬度 "
    "위도 breitengrad breddegrad latitudine широта szerokość"
)
X = keys("x easting x_coord x_coordinate")
Y = keys("y northing y_coord y_coordinate")
SITE_METADATA = keys(
    "elevation elevation_m elev altitude alt agency network basin river drainage_area huc"
)

PARAMETER = keys(
    "variable parameter parameter_name characteristic_name result_characteristic element analyte "
    "pollutant parameter_code parm_cd param"
)
PARAMETER_WORDS = frozenset(
    keys(
        "variable parameter param parm analyte pollutant substance determinand constituent "
        "compound component element contaminant chemical species indicator metric measurand"
    )
)
VALUE = keys(
    "value result result_value result_measure_value result_measure result_va data_value "
    "measurement obs_value valor valeur valore wert waarde valor_medida messwert verdi värde arvo "
    "hodnota wartość значение"
)
UNIT = keys(
    "unit units result_unit result_measure_measure_unit_code result_measure_unit unit_of_measure "
    "units_of_measure uom"
)
REMARK = keys(
    "result_detection_condition_text result_result_detection_condition detection_condition remark "
    "remark_cd remark_code qualifier result_qualifier sign operator flag"
)
"""A column with one of these names may say that a row's value is only a bound."""
LIMIT = keys(
    "detection_limit quantitation_limit reporting_limit "
    "detection_quantitation_limit_measure_measure_value detection_limit_measure_a"
)
LIMIT_UNIT = keys(
    "detection_quantitation_limit_measure_measure_unit_code detection_limit_measure_unit_a"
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
        "pressure weather cases count concentration turbidity ozone tair tsoil dewpoint dewp vpd "
        "nee gpp ppfd radiation irradiance ghi dni dhi evap evaporation runoff salinity oxygen "
        "conductivity nitrate co2 no2 so2 o3 pm10 pm25 pm2 swe sst moisture gust sunshine deaths "
        "depth height speed direction volume storage inflow outflow index anomaly flux density "
        "rate rates percent incidence population patients visits admissions tests confirmed "
        "recovered positive casos chuva lluvia pluie regen caudal vazao debit abfluss nivel pegel "
        "fälle todesfälle anzahl obitos fallecidos deces decessi contagi livello portata pioggia "
        "wasserstand nedbør nederbörd opad vento viento vent pressao presion pression druck ph "
        "anom reading readings chlorophyll phosphorus nitrogen ecoli enterococci sunspots ssn nox"
    )
)
_QUANTITY_STEM = re.compile(
    "temperat|precipit|niederschl|neerslag|humid|humed|umid|feuchte|inzidenz|.flux$|hospitali[sz]"
    "|기온|강수|気温|降水|气温|雨量|水位|流量|температ|осадк"
)
_EVENT_STEM = re.compile("事故|案件|犯罪|地震|火[災灾]|[發発发]生|사고|지진|발생")
EVENT_WORDS = frozenset(
    keys(
        "incident crime offense offence arrest accident crash collision complaint call dispatch "
        "victim suspect request disaster earthquake quake magnitude mag flare eruption landslide "
        "delito hecho siniestro acidente accidente incidente ocorrencia unfall delikt incendie "
        "incendio alerte sismo seisme deprem gempa olycka ulykke ongeval onnettomuus wypadek "
        "offenses offences incidents outbreak collisions crashes kejadian"
    )
)
COUNTED_WORDS = frozenset(
    keys(
        "murder homicide homicides rape robbery burglary larceny theft assault arson fraud "
        "violent property measles mumps rubella pertussis influenza flu covid rsv dengue malaria "
        "cholera hepatitis tuberculosis h1n1 h3n2 icu ventilated ventilator discharged admitted "
        "hospitalized hospitalised tested negative vaccinated doses active suspected probable "
        "injured killed fatalities injuries crashes arrests calls genesene gestorben verstorben "
        "recuperados confirmados guariti estimate"
    )
)
"""Crime and health tables have a column for each of these, which is no site."""
STATISTIC_WORDS = frozenset(
    keys(
        "min max mean avg minimum maximum average sum total std adjusted median percentile "
        "observed obs simulated sim predicted forecast cumulative male female air soil raw brut "
        "smoothed lissé"
    )
)


@lru_cache(2**16)
def subject(name: str) -> str:
    """Normalize a column name without its date and time words, to pair dates with times.

    >>> subject("CMPLNT_FR_DT"), subject("CmplntFrTm"), subject("Time of day (UTC)")
    ('cmplntfr', 'cmplntfr', '')
    """
    return key(re.sub(f"{_TIME_WORD}|{_DATE_WORD}", "", spaced(name)))


def says_time(name: str) -> bool:
    """Return whether a column name contains a word for the time of day, such as "hour"."""
    return bool(re.search(_TIME_WORD, spaced(name)))


def says_date(name: str) -> bool:
    """Return whether a column name has a word for a date or a year, or for a time of any kind."""
    is_dated = tokens(name) & _DATE_WORDS or re.search("(?i)date|datum|fecha|yyyy", name)
    return len(name) < 60 and bool(is_dated or says_time(name) or says_week(name))


def says_week(name: str) -> bool:
    """Return whether a column name contains a word for the week."""
    weeks = r"week|woche|semana|semaine|settimana|vecka|viikko|teden|t[yý]den|tydzie|hafta|[週周]"
    weeks += r"|^(se|kw|uke|uge)$"
    return bool(re.search(weeks, name.casefold()))


def says_season(name: str) -> bool:
    """Return whether a column name has a word for a season, such as that of influenza."""
    return bool(re.search(r"season|saison|temporada|stagione|seizoen|s[æä]son", name.casefold()))


def says_quarter(name: str) -> bool:
    """Return whether a column name has a word for a quarter of the year."""
    return bool(re.search(r"quarter|qtr|quartal|trimest|kwartaal|kvartal|^q$", name.casefold()))


def says_site(name: str) -> bool:
    """Return whether a name consists of words for a site and its id, as STATIONS_ID does."""
    return bool(parts(name) & SITE_WORDS) and parts(name) <= SITE_WORDS | ID_WORDS


def says_place(name: str) -> bool:
    """Return whether a name has a word for a site or an area, as "Health Board" and ZIP_CODE do."""
    return bool(parts(name) & PLACE_WORDS)


def says_group(name: str) -> bool:
    """Return whether a name has a word for a class of people or things, and none for a place."""
    return bool(parts(name) & GROUP_WORDS) and not says_place(name)


def says_event(name: str) -> bool:
    """Return whether a name has a word for something that happens, as "Crash ID" does."""
    return bool(parts(name) & EVENT_WORDS or _EVENT_STEM.search(name))


def says_value(name: str) -> bool:
    """Return whether a name has a word for a measured value, as LAB_RESULT_VALUE does."""
    return not (tokens(name).isdisjoint(VALUE) or says_id(name) or is_flag(name))


def says_id(name: str) -> bool:
    """Return whether a name ends in a word for an identifier, as Region_Id does."""
    return bool(re.search(r"\b(g?u*id|code|fips|key)\W*$", spaced(name)))


@lru_cache(2**16)
def is_flag(name: str) -> bool:
    """Return whether a name denotes quality flags or remarks rather than measured values.

    >>> is_flag("Max Temp Flag"), is_flag("PRCP_ATTRIBUTES"), is_flag("Cd"), is_flag("flow")
    (True, True, False, False)
    """
    found = words(bare(name))
    if found[-1:] == ["cd"]:  # also cadmium
        return name.endswith("_cd")
    return bool(found) and (found[-1] in FLAG_WORDS or found[0] in ("flag", "qc"))


def quantity(name: str) -> str | None:
    """Return the word in a name that is a common measured quantity, such as "rain", or None."""
    found = (*words(name), *sorted(tokens(name)))
    return next(
        (word for word in found if word in QUANTITY_WORDS or _QUANTITY_STEM.search(word)), None
    )
