"""This module simulates the event histories of hospital patients."""

from typing import Any

import numpy as np
import pandas as pd

from stes.model import checks


def patient_events(*, patients: int = 600, seed: int = 0) -> pd.DataFrame:
    """Simulate patients' first day in hospital, in which an arrangement of two events is a warning.

    Within five hours of arrival, everyone has one spell of fever and one of low pressure, and two
    lactate tests. Where the fever overlaps the low pressure, 70% go to intensive care later that
    day, and otherwise 8%. An age of 80 or more adds 20 points to either. Lactate tells nothing.

    Parameters
    ----------
    patients
        The number of patients.
    seed
        The seed of the random number generator.

    Returns
    -------
    DataFrame
        An event table with the columns `case`, `type`, `start`, `end`, `age` and `lactate`.

    Examples
    --------
    >>> sorted(patient_events(patients=50)["type"].unique())
    ['arrival', 'fever', 'intensive care', 'lactate', 'low pressure']
    """
    count = checks.whole("patients", patients)
    random = np.random.default_rng(checks.seed_of(seed))
    begins = random.integers(1, 180, (2, count))
    ends = begins + random.integers(60, 120, (2, count))
    overlaps = (begins[0] < begins[1]) & (begins[1] < ends[0]) & (ends[0] < ends[1])
    ages = random.integers(20, 100, count)
    worsens = random.random(count) < np.where(overlaps, 0.7, 0.08) + 0.2 * (ages >= 80)
    ids = np.array([f"P{number + 1:0{len(str(count))}}" for number in range(count)])
    arrivals = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(count) * 7, "h")

    def events(name: str, begin: Any, end: Any = None, **columns: Any) -> pd.DataFrame:
        minutes = np.broadcast_arrays(begin, begin if end is None else end, ids)[:2]
        start, stop = (arrivals + pd.to_timedelta(each, "min") for each in minutes)
        return pd.DataFrame({"case": ids, "type": name, "start": start, "end": stop, **columns})

    tests = zip(random.integers(1, 300, (2, count)), random.gamma(4, 0.5, (2, count)), strict=True)
    tables = [
        events("arrival", 0, age=ages),
        *map(events, ("fever", "low pressure"), begins, ends),
        *(events("lactate", minutes, lactate=values.round(1)) for minutes, values in tests),
        events("intensive care", random.integers(7 * 60, 24 * 60, count))[worsens],
    ]
    return pd.concat(tables).sort_values(["case", "start"], kind="stable", ignore_index=True)
