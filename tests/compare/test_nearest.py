from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from compare.made_events import random_events

from stes import EventMatrix, InputError, LimitError, pair_counts, similarity
from stes.compare.engine import tiles
from stes.compare.neighbors.nearest import neighbors


def from_the_square(events, other=None, *, k=10, min_union=5, min_similarity=0, **options):
    values = similarity(events, other, min_union=min_union, **options)
    counts = pair_counts(events, other, lag=options.get("lag", 0)).union.to_pandas()
    rows = []
    for site, line in values.iterrows():
        line = line if other else line.drop(site)
        ranked = sorted(line[line >= min_similarity].items(), key=lambda item: (-item[1], item[0]))
        rows += [(site, name, value, counts.loc[site, name]) for name, value in ranked[:k]]
    return rows


def rows_of(table):
    assert list(table) == ["site", "neighbor", "similarity", "union"]
    return list(table.itertuples(index=False, name=None))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"k": 1, "min_union": 1},
        {"k": 7, "min_union": 12, "min_similarity": 0.25},
        {"k": None, "min_similarity": 0.2},
        {"k": 1000},
        {"measure": "ratio", "lag": 1},
    ],
)
def test_neighbours_are_the_best_of_the_square(options, monkeypatch):
    monkeypatch.setattr(tiles, "WIDTH", 37)
    monkeypatch.setattr(tiles, "HEIGHT", 64)
    ids = pd.Index([f"g{number}" for number in np.random.default_rng(0).permutation(80)])
    events = replace(random_events(0, 80, 24), site_table=pd.DataFrame(index=ids))
    assert rows_of(neighbors(events, **options)) == from_the_square(events, **options)


def test_neighbours_among_other_sites_may_have_the_same_id():
    events = random_events(1, 9, 70)
    new = events.select([4, 2])
    found = neighbors(new, events, k=3)
    assert rows_of(found) == from_the_square(new, events, k=3)
    assert list(found.query("similarity == 1").neighbor) == [4, 2]


def test_pooled_neighbours():
    pool = [random_events(2, 12, 40), random_events(3, 12, 40)]
    assert rows_of(neighbors(pool, weights=[1, 2])) == from_the_square(pool, weights=[1, 2])


def test_sites_never_observed_have_no_neighbours_and_are_none():
    cells = random_events(4, 8, 50).to_array()
    cells[[0, 5]] = np.nan
    events = EventMatrix.from_array(cells)
    assert rows_of(neighbors(events)) == from_the_square(events)
    assert rows_of(neighbors(events.select([0, 5]))) == rows_of(neighbors(events.select([1]))) == []


def test_mistakes_are_explained():
    events = random_events(5, 3, 9)
    with pytest.raises(InputError, match="`min_similarity=`"):
        neighbors(events, k=None)
    with pytest.raises(InputError, match="at least 1"):
        neighbors(events, k=0)
    with pytest.raises(LimitError, match="Lower `k=`"):
        neighbors(EventMatrix.from_array(np.zeros((500_000, 1), bool)), k=500_000)
