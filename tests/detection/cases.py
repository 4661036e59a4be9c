"""Small makers and readers that the detection tests share."""

import numpy as np
import pandas as pd
import xarray as xr


def states(events):
    """Each cell as True, False or None."""
    return np.where(events.is_missing(), None, events.is_event()).tolist()


def marks(events):
    """The first site in signs: # an event, . none, ? missing."""
    return "".join({True: "#", False: ".", None: "?"}[cell] for cell in states(events)[0])


def random_values(seed, sites=4, steps=130, missing=0.1):
    """Tenths from -1 to 3 that persist a little, with outages."""
    rng = np.random.default_rng(seed)
    values = rng.integers(-10, 31, (sites, steps)) / 10
    values = np.where(rng.random(values.shape) < 0.4, np.roll(values, 1, axis=1), values)
    return np.where(rng.random(values.shape) < missing, np.nan, values)


def gauge(values, start="2020-01-01", freq="D"):
    return pd.DataFrame({"a": values}, pd.date_range(start, periods=len(values), freq=freq))


def dataset(time=None, **variables):
    cells = {name: (("site", "time"), np.asarray(rows)) for name, rows in variables.items()}
    return xr.Dataset(cells, {} if time is None else {"time": time})


def assert_same(a, b):
    assert states(a) == states(b)
    np.testing.assert_array_equal(a.levels, b.levels)
    assert list(a.edges) == list(b.edges)
    assert (a.scale, a.classes) == (b.scale, b.classes)
