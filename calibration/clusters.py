"""Whether `cluster` tells noise, gradients and groups apart, from events and from a bare table."""

from functools import partial

import numpy as np

import stes
from calibration.harness import null, planted
from calibration.site_data import CLIMATES
from calibration.site_fields import field, season, series, weather, with_gaps

SITES, YEARS = 40, 10


def noise(rng):
    return weather(rng, SITES, YEARS)


def shared_season(rng):
    values = noise(rng)
    return values + season(values)


def shared_trend(rng):
    values = noise(rng)
    return values + np.linspace(-0.5, 0.5, values.shape[1])


def steep_trend(rng):
    values = noise(rng)
    return values + np.linspace(-1, 1, values.shape[1])


def uneven(rng):
    return with_gaps(rng, shared_season(rng) + rng.uniform(-0.8, 0.8, (SITES, 1)))


def transect(rng):
    return field(rng, np.linspace(0, 1, SITES)[:, None], YEARS, reach=rng.uniform(0.1, 1))


def plane(rng):
    return field(rng, rng.random((60, 2)), YEARS)


def groups(rng, count=4, correlation=0.6, sites=SITES):
    shared = weather(rng, count, YEARS)[np.arange(sites) % count]
    return np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * weather(rng, sites, YEARS)


def uneven_groups(rng):
    values = groups(rng)
    return with_gaps(rng, values + season(values) / 2 + rng.uniform(-0.4, 0.4, (SITES, 1)))


def clusters_of(simulate, seed, bare):
    events = stes.detect(series(simulate(np.random.default_rng(seed))), "> 1.6")
    return stes.cluster(stes.similarity(events, min_union=5).to_numpy() if bare else events)


def has_structure(simulate, bare, seed):
    return clusters_of(simulate, seed, bare).structure != "none"


def climate_has_structure(climate, seed):
    return stes.cluster(climate.events(seed, 24)).structure != "none"


def is_recovered(simulate, count, bare, seed):
    found = clusters_of(simulate, seed, bare)
    return (
        (found.structure, found.k) == ("groups", count) if count else found.structure == "gradient"
    )


NULLS = {
    "independent sites": noise,
    "a shared season": shared_season,
    "a shared trend of one standard deviation in 10 years": shared_trend,
    "a shared trend of two standard deviations in 10 years": steep_trend,
    "a shared season, uneven event rates and gaps": uneven,
}
PLANTED = {
    "an even transect is a gradient": (transect, None),
    "scattered sites in a smooth field are a gradient": (plane, None),
    "four groups": (groups, 4),
    "four weak groups (correlation 0.3)": (partial(groups, correlation=0.3), 4),
    "four groups with a season, uneven event rates and gaps": (uneven_groups, 4),
    "30 groups of three": (partial(groups, count=30, sites=90), 30),
}
SCENARIOS = [
    null("cluster", climate.name, partial(climate_has_structure, climate), quick_runs=1)
    for climate in CLIMATES
]
for method, bare in ("cluster", False), ("cluster, bare table", True):
    SCENARIOS += [
        null(method, data, partial(has_structure, simulate, bare), quick_runs=2)
        for data, simulate in NULLS.items()
    ]
    SCENARIOS += [
        planted(method, data, partial(is_recovered, *case, bare), quick_runs=2)
        for data, case in PLANTED.items()
    ]
