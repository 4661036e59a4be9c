"""Event networks, and their p-values beside the exact permutation distribution."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from compare.made_events import as_lists, dated, random_events, weather
from naive.sites import networks as naive
from naive.sites.similarity import MISSING
from scipy.stats import false_discovery_control

import stes
from stes import EventMatrix, InputError, StesWarning
from stes.chance import tail_p
from stes.compare.engine.cells import Cells
from stes.compare.networks import synchrony as tiling
from stes.compare.networks.synchrony import Synchrony


def exactly(events, within, period=None):
    """Yield each pair, its sums, and its events and null distribution by the naive twin."""
    synchrony = Synchrony.of(Cells.of(events), events.edges, within, period)
    cuts, sums = synchrony.model.layout.cuts, synchrony.sums(*synchrony.tiles())
    strata = [
        [range(cuts[piece], cuts[piece + 1]) for piece in pieces if piece >= 0]
        for pieces in synchrony.model.layout.strata
    ]
    sites = [naive.with_equal_gaps(series, strata) for series in as_lists(events)]
    reach = [naive.with_reach(cells, within) for cells, _ in sites]
    for column, row in combinations(range(len(sites)), 2):
        shared = [
            [b for b in blocks if b in sites[row][1] and b in sites[column][1]] for blocks in strata
        ]
        null = naive.null_distribution(reach[row], reach[column], [s for s in shared if len(s) > 1])
        found = {name: float(values[column, row]) for name, values in sums.items()}
        yield (row, column), found, (reach[row], reach[column]), null


@pytest.mark.parametrize(("within", "steps", "missing"), [(0, 200, 0), (2, 450, 0), (4, 330, 0.04)])
def test_counts_and_moments_equal_those_of_all_permutations(within, steps, missing):
    cells = random_events(steps, 4, steps, density=0.15, missing=missing, levels=[1]).to_array()
    cells[1, :130] = cells[2, 70:170] = np.nan if missing else 0
    for _, found, reach, (real, chances) in exactly(EventMatrix.from_array(cells), within, 50):
        delays = naive.delays(*reach)
        assert (found["together"], found["lead"]) == (len(delays), np.sign(delays).sum())
        counts, weights = np.array(list(chances.items())).T
        mean = counts @ weights
        moments = [real, mean, (counts - mean) ** 2 @ weights, (counts - mean) ** 3 @ weights]
        names = ["tested", "mean", "variance", "third_moment"]
        assert [found[name] for name in names] == pytest.approx(moments, abs=1e-3)


@pytest.mark.parametrize(("years", "share"), [(20, 0.05), (8, 0.1), (30, 0.01), (5, 0.03)])
def test_the_tail_approximation_holds_to_the_permutation_distribution(years, share):
    events = dated(EventMatrix.from_array(weather(years, 3, 365 * years, share=share))).onsets()
    for _, found, _, (_, chances) in exactly(events, 3):
        counts, weights = np.array(sorted(chances.items())).T
        exact = weights[::-1].cumsum()[::-1]
        ratio = tail_p(counts - found["mean"], found["variance"], found["third_moment"]) / exact
        assert ratio[exact < 0.1].min() > 0.8
        assert ratio[(exact < 0.1) & (exact > 1e-3)].max() < 2.5


def test_a_links_strength_and_lead_are_shares_of_its_events():
    cells = weather(0, 3, 3000).astype(float)
    cells[0, :2200], cells[2, :700] = np.roll(cells[2], 1)[:2200], np.nan
    events = dated(EventMatrix.from_array(cells)).onsets()
    link = stes.event_network(events, within=2, max_q=1e-4).links.squeeze()
    synchrony = Synchrony.of(Cells.of(events), events.edges, 2, None)
    used = as_lists(
        replace(events, event_bits=synchrony.cells.events, missing_bits=synchrony.cells.missing)
    )
    leader, follower = (naive.with_reach(used[site], 2) for site in (2, 0))
    delays, seen = naive.delays(leader, follower), sum(used[2][t] is not MISSING for t in follower)
    assert (link["site"], link["other"]) == (2, 0)
    assert link["strength"] == pytest.approx(len(delays) / np.sqrt(len(leader) * seen))
    assert link["lead"] == pytest.approx(np.sign(delays).sum() / np.sqrt(len(leader) * seen))
    assert link["ratio"] > 2


@pytest.fixture(scope="module")
def grid():
    """Three rows of cells, in which the north-east follows two cells of the south-west."""
    cells = weather(1, 12, 5000, share=0.05)
    cells[0] = cells[1]
    cells[11] = np.roll(cells[1], 1)
    coords = {
        "lat": [0.0, 30, 60],
        "lon": [0.0, 1, 2, 3],
        "time": pd.date_range("2000", periods=5000),
    }
    return stes.detect(xr.DataArray(cells.reshape(3, 4, -1).astype(float), coords), "> 0")


def test_degree_is_weighted_by_area_and_divergence_points_downstream(grid):
    network = stes.event_network(grid, within="2D", max_q=0.001)
    nodes = network.nodes.iloc[[0, 1, 11]]
    assert network.nodes["links"].sum() == nodes["links"].sum() == 6
    areas = np.cos(np.radians([0, 30, 60]))
    assert nodes["degree"].tolist() == pytest.approx(np.array([1.5, 1.5, 2]) / areas.mean(), 0.03)
    assert nodes["divergence"].tolist() == pytest.approx([-1, -1, 2], abs=0.25)
    assert network.links["distance"].min() == pytest.approx(111.2, abs=0.1)
    assert network.lengths[["pairs", "links"]].sum().tolist() == [66, 3]
    assert network.lengths.query("`from` < 111.2 <= to")["links"].tolist() == [1]
    assert network.links_to(grid.sites[[0, 2]]).tolist() == [0, 0.5, *[0] * 9, 0.5]
    assert len(stes.to_networkx(network.links).edges) == 3
    with pytest.raises(InputError, match="no site"):
        network.links_to(["nowhere"])


def test_tiles_and_the_order_of_sites_change_nothing(grid, monkeypatch):
    def links(events):
        found = stes.event_network(events, within=2, max_q=1).links.astype(
            {"site": str, "other": str}
        )
        return found.sort_values(["site", "other"], ignore_index=True)

    whole = links(grid)
    assert len(whole) == 66
    assert (whole["q"] >= false_discovery_control(whole["p"]) - 1e-12).all()
    monkeypatch.setattr(tiling, "_MOST_COLUMNS", 5)
    monkeypatch.setattr(tiling, "_MOST_ROWS", 4)
    pd.testing.assert_frame_equal(links(grid.select(grid.sites[::-1])), whole)


def test_q_counts_the_pairs_that_are_not_listed():
    cells = weather(2, 12, 3000)
    cells[3, ::3] = cells[5, ::3]
    events = dated(EventMatrix.from_array(cells))
    every, few = (stes.event_network(events, within=0, max_q=q).links for q in (1, 0.05))
    np.testing.assert_allclose(every["q"], false_discovery_control(every["p"]))
    assert len(few)
    pd.testing.assert_frame_equal(few, every[every["q"] <= 0.05].reset_index(drop=True))


def test_networks_with_nothing_to_test():
    empty = stes.event_network(EventMatrix.from_array(np.zeros((3, 99))), within=1)
    assert (len(empty.links), empty.pairs, empty.degree.tolist()) == (0, 0, [0, 0, 0])
    with pytest.warns(StesWarning, match="so short"):
        stes.event_network(EventMatrix.from_array([[1, 0, 0]] * 2), within=0)
    with pytest.warns(StesWarning, match="of the events are left out"):
        stes.event_network(dated(random_events(0, 3, 3000, missing=0.2)), within=1)
    with pytest.raises(InputError, match="two sites"):
        stes.event_network(EventMatrix.from_array(np.ones((1, 9))), within=1)
