"""The split of events into an earlier period to search, and a later one to confirm on."""

from typing import Any

import numpy as np
import pandas as pd

from stes.model.table import Located, instance_numbers
from stes.model.time import parse_times, time_text
from stes.runtime import Bools, InputError


def earlier_rows(rows: Located, confirm_after: Any) -> Bools:
    """Mark the rows of the events that may have begun before a time. Some must, and not all."""
    cut = parse_times("confirm_after", [confirm_after], rows.clock)[0]
    starts = pd.Series(np.fmin(rows.ticks("start"), rows.ticks("earliest")))
    is_earlier = starts.groupby(instance_numbers(rows.table)).transform("min").to_numpy() < cut
    if is_earlier.all() or not is_earlier.any():
        first, last = map(time_text, rows.clock.times(np.array([starts.min(), starts.max()])))
        raise InputError(
            f"The events run from {first} to {last}. Give a `confirm_after=` between those."
        )
    return np.asarray(is_earlier)
