"""The scenarios for precursors and event networks."""

from dataclasses import replace
from functools import partial

import numpy as np

import stes
from calibration import site_data as data
from calibration.harness import null, planted

_DISTANT = {(0, 59), (10, 45), (20, 55)}


def leaders_and_followers(climate, seed, follow):
    """Return two variables at 8 sites. `follow` makes the second's hidden series from both."""
    noise = climate.noise(seed, 16)
    # Much of each variable's weather is shared by all its sites, as storms are.
    first, second = ((each + each[0]) / 2**0.5 for each in (noise[:8], noise[8:]))
    return climate.events(seed, noise=first), climate.events(seed, noise=follow(first, second))


def independent(first, second):
    return second


def delayed(delay, first, second):
    return 0.6 * np.roll(first, delay, axis=1) + 0.8 * second


def precedes(climate, follow, seed):
    """Tell whether the leader is a precursor at any site, or over all of them."""
    found = stes.precursors(*leaders_and_followers(climate, seed, follow), within=3, seed=seed)
    return (found["q"] <= 0.05).any() or found.attrs["pooled"]["p"] <= 0.05


def related(delay):
    return partial(precedes, data.REGIONAL, partial(delayed, delay))


def any_link(climate, seed):
    return len(stes.event_network(climate.events(seed, 60), within=2).links) > 0


def distant_links(seed):
    """Return the links over 10 sites long, where neighbours are alike and three are planted."""
    climate = replace(data.FIVE_YEARS, years=20)
    noise = climate.noise(seed, 63)
    noise = sum(noise[shift : 60 + shift] for shift in range(4)) / 2
    for site, other in _DISTANT:
        noise[other] = 0.7 * np.roll(noise[site], 1) + 0.7 * noise[other]
    links = stes.event_network(climate.events(seed, noise=noise), within=2).links
    ends = np.sort(links[["site", "other"]].to_numpy(int))
    return {(site, other) for site, other in ends.tolist() if other - site > 10}


def all_are_found(seed):
    return distant_links(seed) >= _DISTANT


def many_are_false(seed):
    links = distant_links(seed)
    # A planted site's neighbours share its weather, so their links to its partner are real too.
    real = {(site + near, other) for site, other in _DISTANT for near in range(-3, 4)}
    return len(links - real) > max(1, len(links) / 5)


HARDEST = [data.TREND, data.WEEKDAYS, data.SHARP, data.PERSISTENT, data.STAGGERED, data.OUTAGES]
DELAYED = "a correlation of 0.6 two days later, at 8 sites in 10 years"
PLANTED = "three distant links among 60 sites whose neighbours are alike"
SCENARIOS = [
    *(
        null("precursors", each.name, partial(precedes, each, independent), quick_runs=2)
        for each in HARDEST
    ),
    null("precursors", "events that come together", related(0)),
    null("precursors", "the reverse order", related(-2)),
    planted("precursors", DELAYED, related(2)),
    *(
        null("event_network", each.name, partial(any_link, each), quick_runs=2)
        for each in data.CLIMATES
    ),
    planted("event_network", PLANTED, all_are_found),
    null("event_network", f"{PLANTED}: over a fifth of distant links false", many_are_false),
]
