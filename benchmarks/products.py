"""Similarity as a NumPy user writes it: by matrix products, which allow for missing cells."""

import numpy as np


def planes(events):
    """Where there is an event, and where there is an observation, as BLAS takes them."""
    return events.is_event().astype(np.float32), (~events.is_missing()).astype(np.float32)


def counts(event, seen, lag=0):
    """The shared steps and the union of every two sites, of which the second is `lag` later."""
    early, late = slice(event.shape[1] - lag), slice(lag, None)
    shared, own = event[:, early] @ event[:, late].T, event[:, early] @ seen[:, late].T
    other = seen[:, early] @ event[:, late].T if lag else own.T
    return shared, own + other - shared


def jaccard(event, seen, lag=0):
    with np.errstate(invalid="ignore"):
        return np.divide(*counts(event, seen, lag))
