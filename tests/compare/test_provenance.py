"""A table of similarities leads to the same conclusions as its events."""

import pickle

import pandas as pd
import pytest
from compare.made_events import random_events

import stes

EVENTS = random_events(3, 14, 40, density=0.07)


@pytest.mark.parametrize("options", [{}, {"measure": "ratio"}, {"lag": 1}, {"min_union": 6}])
def test_a_table_is_clustered_as_its_events_are(options):
    table, direct = stes.similarity(EVENTS, **options), stes.cluster(EVENTS, k=2, **options)
    assert len(direct.excluded)
    assert stes.cluster(table, k=2).labels.equals(direct.labels)


def test_a_selection_of_the_table_is_clustered_as_those_sites_are():
    some = [9, 1, 2, 3, 5, 8, 11, 12, 13, 0]
    direct = stes.cluster(EVENTS.select(some), k=2)
    assert stes.cluster(stes.similarity(EVENTS).loc[some, some], k=2).labels.equals(direct.labels)


def test_a_changed_table_is_used_as_it_is():
    table = stes.similarity(EVENTS).fillna(0) ** 2
    assert stes.cluster(table, k=2).excluded.empty


def test_a_saved_table_does_not_hold_the_events(tmp_path):
    table = stes.similarity(EVENTS).rename(index=str, columns=str)
    assert b"EventMatrix" not in pickle.dumps(table)
    table.to_parquet(tmp_path / "table.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "table.parquet"), table)
