from functools import partial

import numpy as np
import pytest
from compare.made_events import as_lists, dated, random_events
from naive.sites import timing as naive
from numpy.testing import assert_allclose

import stes
from stes import EventMatrix, InputError

coincidence = partial(stes.coincidence, onsets=False, surrogates=0)
synchronization = partial(stes.synchronization, onsets=False)

CASES = [(steps, density) for steps in (5, 63, 64, 65, 200) for density in (0.08, 0.5)]


def off_diagonal(function, events, *options):
    cells = as_lists(events)
    pairs = [(row, column) for row, column in np.ndindex(len(cells), len(cells)) if row != column]
    return {(row, column): function(cells[row], cells[column], *options) for row, column in pairs}


@pytest.mark.parametrize(("steps", "density"), CASES)
@pytest.mark.parametrize(("within", "lag"), [(0, 0), (2, 0), (0, 1), (3, 2), (5, 1), (70, 0)])
def test_coincidence_equals_its_twin(steps, density, within, lag):
    events = random_events(steps, 4, steps, density=density, missing=0.03 * (steps % 2))
    found = coincidence(events, within=within, lag=lag)
    for pair, rates in off_diagonal(naive.coincidence, events, within, lag).items():
        assert {name: found[name].values[pair] for name in rates} == pytest.approx(
            rates, nan_ok=True
        )


@pytest.mark.parametrize(("steps", "density"), CASES)
@pytest.mark.parametrize(("within", "lag"), [(None, 0), (0, 0), (1, 0), (3, 2)])
def test_synchronization_equals_its_twin(steps, density, within, lag):
    events = random_events(steps, 4, steps, density=density, missing=0.1 * (steps % 2))
    found = synchronization(events, within=within, lag=lag)
    reach = steps if within is None else within
    for pair, value in off_diagonal(naive.synchronization, events, reach, lag).items():
        assert found.loc[pair] == pytest.approx(value, nan_ok=True)


@pytest.fixture
def pyunicorn():
    series = pytest.importorskip("pyunicorn.eventseries").EventSeries
    return lambda events, **options: series(events.is_event().T.astype(int), **options)


@pytest.mark.parametrize(("within", "lag"), [(0, 0), (3, 0), (2, 4)])
@pytest.mark.parametrize("symmetry", ["directed", "mean", "max", "min"])
def test_coincidence_equals_pyunicorn(pyunicorn, within, lag, symmetry):
    events = random_events(0, 6, 500, density=0.15, missing=0)
    found = coincidence(events, within=within, lag=lag, symmetry=symmetry)
    peer = pyunicorn(events, taumax=within, lag=lag)
    for name, window in ("precursor", "advanced"), ("trigger", "retarded"), ("around", "symmetric"):
        assert_allclose(found[name].T, peer.event_series_analysis("ECA", symmetry, window), 1e-6)


@pytest.mark.parametrize("within", [None, 2])
@pytest.mark.parametrize(
    ("ours", "theirs"), [("directed", "directed"), ("sum", "symmetric"), ("difference", "antisym")]
)
def test_synchronization_equals_pyunicorn(pyunicorn, within, ours, theirs):
    events = random_events(1, 6, 500, density=0.2, missing=0)
    expected = pyunicorn(events, taumax=within or np.inf).event_series_analysis("ES", theirs)
    assert_allclose(synchronization(events, within=within, symmetry=ours).T, expected, atol=1e-12)


def test_lagged_synchronization_equals_the_triangle_in_which_pyunicorn_lags_the_leader(pyunicorn):
    events = random_events(2, 6, 500, density=0.2, missing=0)
    expected = pyunicorn(events, taumax=3, lag=2).event_series_analysis("ES")
    assert_allclose(np.triu(synchronization(events, within=3, lag=2).T), np.triu(expected))


def test_durations_and_mistakes():
    events = dated(random_events(3, 3, 100))
    assert coincidence(events, within="48h", lag="1D").equals(coincidence(events, within=2, lag=1))
    with pytest.raises(InputError, match="at least 0"):
        coincidence(events, within=1, lag=-1)
    with pytest.raises(InputError, match="one of directed"):
        synchronization(events, symmetry="both")


def test_onsets_show_which_site_leads():
    spells = (np.random.default_rng(0).random(400) < 0.15).repeat(6)
    events = EventMatrix.from_array([spells[2:], spells[:-2]])
    for found in stes.synchronization(events), stes.coincidence(events, within=2)["precursor"]:
        assert np.asarray(found)[0, 1] > 0.95 > 0.05 > np.asarray(found)[1, 0]
    assert coincidence(events, within=2)["precursor"][1, 0] > 0.5


@pytest.mark.parametrize("symmetry", ["directed", "difference"])
def test_another_set_of_sites_is_a_corner_of_the_square(symmetry):
    events = dated(random_events(4, 5, 300, density=0.2, missing=0.02))
    common = events.isel(time=slice(40, None))
    ours, theirs = events.select([0, 1]), common.select([2, 3, 4])
    options = {"within": 3, "lag": 1, "symmetry": symmetry}
    corner = coincidence(common, **options).sel(site=[0, 1], other=[2, 3, 4])
    assert coincidence(ours, theirs, **options).equals(corner)
    corner = synchronization(common, **options).loc[[0, 1], [2, 3, 4]]
    assert_allclose(synchronization(ours, theirs, **options), corner)
