import numpy as np
import pandas as pd
import pytest
import xarray as xr
from naive.observations import shapes as naive

import stes
from stes import Shape


def found(shape, values):
    return list(zip(*shape.find(values), strict=True))


@pytest.mark.parametrize("seed", range(60))
def test_shapes_equal_their_definitions(seed):
    rng = np.random.default_rng(seed)
    values = rng.integers(0, 6, rng.integers(0, 40)).astype(float)
    values[rng.random(len(values)) < 0.08] = np.nan
    up, down, amount = values.tolist(), (-values).tolist(), int(rng.integers(0, 3))
    assert found(Shape("increase", tolerance=amount), values) == naive.increases(up, amount)
    assert found(Shape("decrease", tolerance=amount), values) == naive.increases(down, amount)
    sustain = Shape("sustain", tolerance=amount, min_length=3)
    assert found(sustain, values) == naive.sustains(up, amount, 3)
    assert found(Shape("peak", prominence=amount + 1), values) == naive.peaks(up, amount + 1)
    assert found(Shape("trough", prominence=amount + 1), values) == naive.peaks(down, amount + 1)
    template = Shape("template", template=[0, 3, 1, 1], max_distance=amount + 0.5)
    assert found(template, values) == naive.matches(up, [0, 3, 1, 1], amount + 0.5)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_amounts_hold_at_the_precision_of_the_data(dtype):
    values = np.array([0.1, 0.4, 0.1, 0.7, 0.8, 0.7], dtype)
    assert found(Shape("increase", tolerance=0.3), values) == [(2, 3)]
    assert found(Shape("peak", prominence=0.3), values) == [(0, 2)]


def test_min_length_and_standard_deviations():
    values = [0, 1, 0, 1, 2, 3, 0, 20]
    assert found(Shape("increase", min_length=3), values) == [(2, 5)]
    assert found(Shape("increase", tolerance="1sd"), values) == [(6, 7)]


@pytest.mark.parametrize("form", [np.array, lambda a: pd.DataFrame(np.transpose(a))])
def test_station_series_give_an_event_matrix(form):
    series = form([[0, 1, 2, np.nan, 4, 5], [6, 7, 7, 7, 7, 8]])
    table = stes.detect(series, Shape("increase")).to_table()
    assert table[["type", "case", "start", "end"]].values.tolist() == [
        ["increase", 0, 0, 2],
        ["increase", 0, 4, 5],
        ["increase", 1, 0, 1],
        ["increase", 1, 4, 5],
    ]


def test_peaks_that_touch_stay_two_events_of_the_variable_named():
    flow = [[0.0, 2, 4, 0, 5, 0]]
    series = xr.Dataset(
        {"rain": (("site", "time"), [[np.nan] * 6]), "flow": (("site", "time"), flow)}
    )
    table = stes.detect(series, Shape("peak", prominence=3, variable="flow")).to_table()
    assert table[["type", "start", "end"]].values.tolist() == [
        ["flow_peak", 0, 2],
        ["flow_peak", 3, 5],
    ]


@pytest.mark.parametrize(
    ("kind", "options"),
    [("wiggle", {}), ("increase", {"tolerance": "lots"}), ("template", {"template": [1, 1]})],
)
def test_bad_shapes_are_refused(kind, options):
    with pytest.raises(stes.InputError):
        Shape(kind, **options).find([1, 2, 3])
