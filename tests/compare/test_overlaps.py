import numpy as np
import pytest
from numpy.testing import assert_array_equal

from stes import EventMatrix
from stes.compare.engine import overlaps
from stes.model.matrix import bits


@pytest.mark.parametrize("density", [0, 0.002, 0.1, 0.3, 0.9, 1])
@pytest.mark.parametrize(
    ("rows", "columns", "steps"),
    [(1, 1, 1), (7, 65, 255), (13, 513, 4097), (8, 70, 7681), (2, 3, 66_000)],
)
def test_panels_equal_a_matrix_product(rows, columns, steps, density, monkeypatch):
    monkeypatch.setattr(overlaps, "_FEW", 0)
    rng = np.random.default_rng(steps)
    ours = rng.random((rows, steps)) < density
    theirs = rng.random((columns, steps)) < np.linspace(1, 0, columns)[:, None]
    found = overlaps.overlaps(bits.pack(ours), bits.pack(theirs))
    assert_array_equal(found, ours.astype(np.float32) @ theirs.T.astype(np.float32))


@pytest.mark.parametrize("start", [-200, -64, -1, 0, 1, 63, 64, 100, 130, 300])
@pytest.mark.parametrize("steps", [0, 1, 64, 70, 400])
def test_a_range_of_steps_equals_a_slice(start, steps):
    cells = np.random.default_rng(0).random((3, 130)) < 0.5
    expected = np.pad(cells, [(0, 0), (200, 600)])[:, 200 + start :][:, :steps]
    assert_array_equal(bits.between(bits.pack(cells), start, start + steps), bits.pack(expected))


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("values", [(0, 1, np.nan), (0, 0, 1, -2.5, np.nan)])
def test_arrays_packed_in_many_tasks_come_back(order, values, monkeypatch):
    monkeypatch.setattr(bits, "_CACHED_BYTES", 200)
    monkeypatch.setattr(bits, "_TASK_BYTES", 600)
    cells = np.asarray(np.random.default_rng(0).choice(values, (41, 70)), order=order)
    assert_array_equal(EventMatrix.from_array(cells).to_array(), cells)
    assert_array_equal(EventMatrix.from_array(cells > 0).is_event(), cells > 0)
