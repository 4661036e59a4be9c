"""The scenarios for tests of pairs of sites, and for the Mantel test."""

from functools import partial

import numpy as np

import stes
from calibration import site_data as data
from calibration.harness import null, planted


def similar(events, seed):
    return (stes.significance(events, seed=seed)["q"] <= 0.05).any()


def lagged(events, seed):
    return (stes.best_lag(events, 3, seed=seed)["q"] <= 0.05).any()


def coincident(events, seed):
    return (stes.coincidence(events, within=3, seed=seed)["q"] <= 0.05).any()


def synchronous(events, seed):
    return (stes.synchronization(events, within=3, surrogates=999, seed=seed)["q"] <= 0.05).any()


def near_are_alike(events, seed):
    return stes.mantel(events, seed=seed).p <= 0.05


def independent(test, climate, sites, seed):
    return test(climate.events(seed, sites), seed)


def one_pair(sites, correlation, delay, seed):
    """Return five years of events at independent sites, but for site 1, which follows site 0."""
    noise = data.FIVE_YEARS.noise(seed, sites)
    noise[1] = correlation * np.roll(noise[0], delay) + np.sqrt(1 - correlation**2) * noise[1]
    return data.FIVE_YEARS.events(seed, noise=noise)


def pair_is_found(sites, correlation, seed):
    pairs = stes.significance(one_pair(sites, correlation, 0, seed), seed=seed)
    return pairs.query("site == 0 and other == 1")["q"].item() <= 0.05


def leader_is_found(function, seed):
    return function(one_pair(6, 0.8, 2, seed), seed=seed)["q"].sel(site=0, other=1) <= 0.05


def decay_is_found(seed):
    noise = data.REGIONAL.noise(seed, 21)
    return near_are_alike(data.REGIONAL.events(seed, noise=(noise[1:] + noise[:-1]) / 2**0.5), seed)


def nulls(method, test, climates, sites):
    return [
        null(method, each.name, partial(independent, test, each, sites), quick_runs=2)
        for each in climates
    ]


HARDEST = [data.TREND, data.WEEKDAYS, data.SHARP, data.PERSISTENT, data.STAGGERED]
DELAYED = "a correlation of 0.8 two days later, among 6 sites in 5 years"
SCENARIOS = [
    *nulls("significance", similar, data.CLIMATES, 10),
    planted(
        "significance", "an exact copy among 10 sites in 5 years", partial(pair_is_found, 10, 1)
    ),
    planted(
        "significance",
        "a correlation of 0.5 among 20 sites in 5 years",
        partial(pair_is_found, 20, 0.5),
    ),
    *nulls("best_lag", lagged, HARDEST, 5),
    planted("best_lag", DELAYED, partial(leader_is_found, partial(stes.best_lag, lags=3))),
    *nulls("coincidence", coincident, HARDEST, 5),
    planted("coincidence", DELAYED, partial(leader_is_found, partial(stes.coincidence, within=3))),
    *nulls("synchronization", synchronous, HARDEST, 4),
    planted(
        "synchronization",
        DELAYED,
        partial(leader_is_found, partial(stes.synchronization, within=3, surrogates=999)),
    ),
    *nulls("mantel", near_are_alike, [data.REGIONAL, data.REGIONAL_TREND, data.STAGGERED], 20),
    planted("mantel", "neighbours share half their noise, under regional seasons", decay_is_found),
]
