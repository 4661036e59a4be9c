import numpy as np
import pandas as pd
import pytest
from matplotlib.patches import PathPatch
from matplotlib.quiver import Quiver
from sequence_cases import random_graph

import stes
from stes.plot.base import style


@pytest.fixture(autouse=True)
def offscreen():
    with style.offscreen():
        yield


def test_bars_are_the_indices_of_one_length():
    found = stes.resample_sequences(random_graph(0))
    bars, boxes = stes.plot.top_sequences(found, length=3, top=4).axes
    shown = found[found["length"] == 3].head(4)
    assert [bar.get_width() for bar in bars.patches] == shown["participation"].tolist()
    assert [text.get_text() for text in bars.texts] == [" → ".join(s) for s in shown["sequence"]]
    assert len(boxes.patches) == 4


def test_only_arrows_that_chance_could_give_are_dashed():
    found = pd.DataFrame({"sequence": [("A", "B"), ("B", "B")], "length": 2, "q": [0.01, 0.5]})
    ax = stes.plot.follow_diagram(found.assign(participation=[0.8, 0.2], ratio=[np.inf, 1]))
    thin, thick = sorted(ax.findobj(PathPatch), key=PathPatch.get_linewidth)
    assert thick.get_linestyle() == "-" != thin.get_linestyle()


def test_delays_are_in_a_unit_that_suits_them():
    start = pd.Timestamp("2024") + pd.to_timedelta([0, 20], "min")
    table = pd.DataFrame({"type": list("AB"), "start": start, "lon": [179.9, -179.9], "lat": 0})
    graph = stes.follow_points(table, distance="30km", within="1h")
    ax = stes.plot.follow_delays(graph, "A -> B")
    assert ax.get_xlabel().endswith("(min)")
    assert {*ax.lines[0].get_xdata()} == {20}
    (arrows,) = stes.plot.chain_map(graph, stes.sequence_chains(graph, "A -> B")).findobj(Quiver)
    assert arrows.U.item() == pytest.approx(0.2)


def test_empty_results_draw_nothing():
    graph = random_graph(0)
    found = stes.resample_sequences(graph).head(0)
    assert not stes.plot.top_sequences(found).axes[0].patches
    assert not stes.plot.follow_diagram(found).patches
    assert not stes.plot.follow_delays(graph, found).patches
    with pytest.raises(stes.InputError, match="no chains"):
        stes.plot.chain_map(graph, stes.sequence_chains(graph, found))
