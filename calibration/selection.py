"""Whether `select_sites` sees through unrelated sites, and states its skill honestly."""

from functools import partial

import numpy as np

import stes
from calibration.harness import Scenario, null
from calibration.site_fields import as_rain, field, season, series, weather, with_gaps

SITES, YEARS, RULE = 20, 6, ">= 10"


def any_replaceable(amplitude, phases, seed):
    rng = np.random.default_rng(seed)
    values = weather(rng, SITES, YEARS)
    values = with_gaps(rng, as_rain(values + amplitude * season(values, phases)))
    return stes.select_sites(series(values), RULE).sites["replaceable"].any()


def skill_holds(seed):
    rng = np.random.default_rng(seed)
    values = field(rng, rng.random((SITES, 2)), 2 * YEARS, reach=1)
    rain = series(as_rain(values + 0.4 * season(values)))
    earlier, later = rain[:, : rain.shape[1] // 2], rain[:, rain.shape[1] // 2 :]
    chosen = stes.select_sites(earlier, RULE, keep=5)
    estimated = chosen.predict(later)
    alarms, events = estimated.is_event(), later.sel(site=estimated.sites.tolist()).values >= 10
    return abs((alarms & events).sum() / (alarms | events).sum() - chosen.skill) <= 0.04


NULLS = {
    "independent sites": (0, 0),
    "a strong shared season": (1, 0),
    "opposite seasons in two regions": (1, np.arange(SITES) % 2 / 2),
}
SCENARIOS = [
    *(
        null("select_sites", data, partial(any_replaceable, *case), quick_runs=2)
        for data, case in NULLS.items()
    ),
    Scenario(
        "select_sites",
        "5 of 20 gauges, fitted on six years",
        skill_holds,
        "stated skill within 0.04 of the next six years'",
        least=0.9,
        quick_runs=2,
    ),
]
