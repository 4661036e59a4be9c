"""Whether `check_sites` leaves sound networks alone, and finds planted faults."""

from functools import partial

import numpy as np

import stes
from calibration.harness import null, planted
from calibration.site_fields import as_rain, field, season, series, weather, with_gaps

SITES, YEARS, YEAR = 24, 8, 365


def rain(rng):
    values = field(rng, rng.random((SITES, 2)), YEARS, reach=1.5)
    return with_gaps(rng, as_rain(values + 0.4 * season(values) + rng.normal(0, 0.1, (SITES, 1))))


def dry_summers(rng):
    places = rng.random((SITES, 2))
    values = field(rng, places, YEARS, reach=1.5, persistence=0.6)
    return as_rain(values - 0.7 + 1.3 * season(values, 0.2 * places[:, 0]))


def temperature(rng):
    places = rng.random((SITES, 2))
    values = field(rng, places, YEARS, reach=4, persistence=0.8)
    cycle = rng.uniform(7, 11, (SITES, 1)) * season(values, 0.05 * places[:, 0])
    return with_gaps(rng, (3 * values + cycle + np.linspace(8, 9, values.shape[1])).round(1))


def unrelated(rng):
    values = weather(rng, SITES, YEARS)
    return as_rain(values + 0.6 * season(values, np.arange(SITES) % 2 / 2))


def faults(values, events_only=False):
    when = "> p95"
    if events_only:
        return stes.check_sites(stes.detect(series(values), when))
    return stes.check_sites(series(values), when)


def has_any(simulate, seed, events_only=False):
    return not faults(simulate(np.random.default_rng(seed)), events_only).empty


def shifted(values, sites, period, rng):
    values[sites, period] = np.roll(values[sites], rng.choice([-1, 1]), axis=1)[:, period]


def stuck(values, sites, period, rng):
    values[sites, period] = 7.3


def dead(values, sites, period, rng):
    values[sites, period] = 0


def scrambled(values, sites, period, rng):
    values[sites, period] = values[sites, : period.stop - period.start]


def losing(values, sites, period, rng):
    values[sites, period] *= np.linspace(1, 0.5, values[0, period].size)


def halved(values, sites, period, rng):
    values[sites, period] /= 2


def warming(values, sites, period, rng):
    values[sites, period] += np.linspace(0, 2, values[0, period].size)


def is_found(simulate, plant, kind, period, sites, seed):
    """Tell whether every planted fault is named as what it is, and no other site is accused."""
    rng = np.random.default_rng(seed)
    values = simulate(rng)
    plant(values, sites, period, rng)
    found = faults(values)
    return set(found["site"][found["fault"] == kind]) == set(sites) == set(found["site"])


WHOLE, LATER_HALF = slice(None), slice(4 * YEAR, None)
ONE, GROUP = [2], [2, 5, 8, 11, 14]


def lasting(days):
    return slice(5 * YEAR, 5 * YEAR + days)


CLEAN = {
    "rain with a season and gaps": rain,
    "rain with dry summers": dry_summers,
    "temperature with uneven seasons, a trend and gaps": temperature,
    "unrelated sites with opposite seasons": unrelated,
}
PLANTED = {
    "a rain gauge shifted throughout": (rain, shifted, "shift", WHOLE, ONE),
    "a rain gauge shifted for a year": (rain, shifted, "shift", lasting(YEAR), ONE),
    "five of 24 gauges shifted together": (rain, shifted, "shift", LATER_HALF, GROUP),
    "a thermometer shifted for a year": (temperature, shifted, "shift", lasting(YEAR), ONE),
    "a thermometer stuck for 20 days": (temperature, stuck, "stuck", lasting(20), ONE),
    "a rain gauge stuck for 30 days": (rain, stuck, "stuck", lasting(30), ONE),
    "a rain gauge dead for 120 days": (rain, dead, "dead", lasting(120), ONE),
    "a year of another year's rain": (rain, scrambled, "disagreement", lasting(YEAR), ONE),
    "a gauge whose catch halves in four years": (rain, losing, "drift", LATER_HALF, ONE),
    "a gauge whose catch halves at once": (rain, halved, "drift", LATER_HALF, ONE),
    "a thermometer that drifts by 2 °C": (temperature, warming, "drift", LATER_HALF, ONE),
}
NULL = {"most": 0.05, "quick_runs": 2}
SCENARIOS = [
    *(null("check_sites", data, partial(has_any, each), **NULL) for data, each in CLEAN.items()),
    null(
        "check_sites", "rain, from events alone", partial(has_any, rain, events_only=True), **NULL
    ),
    *(
        planted("check_sites", data, partial(is_found, *case), quick_runs=2)
        for data, case in PLANTED.items()
    ),
]
