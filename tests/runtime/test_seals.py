"""A saved file with a changed byte is refused, or else gives what was saved."""

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
import xarray as xr

import stes

RAIN = pd.DataFrame(np.random.default_rng(0).gamma(1, 2, (300, 3)), columns=["ab", "cd", "ef"])
POINTS = pd.DataFrame({"type": list("AB" * 10), "start": np.arange(20.0), "x": 0.5, "y": 1.5})

KINDS = {
    "matrix": (lambda: stes.detect(RAIN, ">= 1"), lambda events: events.to_table()),
    "graph": (lambda: stes.follow_points(POINTS, distance=1, within=3), lambda graph: graph.links),
    "stream": (lambda: stes.SimilarityStream(">= 1").update(RAIN), lambda s: s.similarity()),
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_changed_byte_never_gives_other_numbers(kind, tmp_path):
    make, content = KINDS[kind]
    saved, path = make(), tmp_path / "saved"
    saved.save(path)
    whole, rng, opened = path.read_bytes(), np.random.default_rng(0), 0
    for position in [*rng.integers(len(whole), size=400), *range(-22, 0)]:
        changed = bytearray(whole)
        changed[position] ^= 1 << rng.integers(8)
        path.write_bytes(changed)
        try:
            loaded = type(saved).load(path)
        except stes.InputError:
            continue
        opened += 1
        pd.testing.assert_frame_equal(content(loaded), content(saved))
    assert opened <= 15  # only where the seal's own mark was hit


def test_other_programs_read_sealed_files(tmp_path):
    KINDS["matrix"][0]().save(tmp_path / "events.nc")
    with xr.open_dataset(tmp_path / "events.nc", engine="netcdf4") as stored:
        assert stored["levels"].encoding["fletcher32"]
        assert stored["levels"].size == (RAIN >= 1).sum(axis=None)
    KINDS["graph"][0]().save(tmp_path / "graph.parquet")
    assert len(pq.read_table(tmp_path / "graph.parquet", page_checksum_verification=True)) == 20


def test_a_graph_with_many_columns_is_sealed(tmp_path):
    wide = POINTS.join(pd.DataFrame(np.zeros((20, 1500))).add_prefix("measurement "))
    stes.follow_points(wide, distance=1, within=3).save(path := tmp_path / "graph.parquet")
    path.write_bytes(path.read_bytes().replace(b"measurement 7", b"measurement 8", 1))
    with pytest.raises(stes.InputError, match="checksum"):
        stes.FollowGraph.load(path)
