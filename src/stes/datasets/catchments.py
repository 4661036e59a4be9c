"""This module simulates the event histories of river catchments."""

import numpy as np
import pandas as pd

from stes.model import checks
from stes.runtime import Floats

_HOURS = 365 * 24
_FLOODING = {"clay": 0.95, "sand": 0.2}


def catchment_events(*, catchments: int = 20, seed: int = 0) -> pd.DataFrame:
    """Simulate a year of rain, flood and other events in river catchments, with planted rules.

    Every other catchment has the item `soil=clay`, and the rest `soil=sand`. Rain comes about every
    three weeks. On clay 95% of it, and on sand 20%, overlaps a flood that begins about 6 hours
    later. Most floods contain an alarm, which is an instant. Wind and fog come at random.

    Parameters
    ----------
    catchments
        The number of catchments.
    seed
        The seed of the random number generator.

    Returns
    -------
    DataFrame
        An event table with the columns `case` (the catchment), `type`, `start` and `end`.

    Examples
    --------
    >>> sorted(catchment_events(catchments=2)["type"].unique())
    ['alarm', 'flood', 'fog', 'rain', 'soil=clay', 'soil=sand', 'wind']
    """
    catchments = checks.whole("catchments", catchments)
    random = np.random.default_rng(checks.seed_of(seed))
    tables = []
    for number in range(catchments):
        soil = ("clay", "sand")[number % 2]
        rows = [*_history(_FLOODING[soil], random), pd.DataFrame({"type": [f"soil={soil}"]})]
        tables.append(pd.concat(rows).assign(case=f"C{number + 1:0{len(str(catchments))}}"))
    return pd.concat(tables, ignore_index=True)[["case", "type", "start", "end"]]


def _history(flooding: float, random: np.random.Generator) -> list[pd.DataFrame]:
    rain, wind, fog = random.uniform(0, _HOURS - 100, (3, 18))
    floods = rain[random.random(len(rain)) < flooding]
    floods = floods + random.normal(6, 1, len(floods))
    alarms = floods[random.random(len(floods)) < 0.85]
    return [
        _events("rain", rain, random.uniform(10, 20, len(rain))),
        _events("flood", floods, random.uniform(24, 48, len(floods))),
        _events("alarm", alarms + random.uniform(1, 3, len(alarms)), np.zeros(len(alarms))),
        _events("wind", wind, random.uniform(2, 30, len(wind))),
        _events("fog", fog, random.uniform(2, 12, len(fog))),
    ]


def _events(name: str, hours: Floats, lengths: Floats) -> pd.DataFrame:
    start, end = (
        pd.Timestamp("2021-01-01") + pd.to_timedelta(np.round(60 * times), "min")
        for times in (hours, hours + lengths)
    )
    return pd.DataFrame({"type": name, "start": start, "end": end})
