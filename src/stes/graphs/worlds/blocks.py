"""Split uncertain events into independent blocks, whose possible worlds can be listed apart.

A *block* is a group of events that share no microcluster and no link with any other event, in any
world. *Layer* n holds world n of every block that has so many, so that one pass builds a world of
many blocks.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa

from stes.follow import MAX_LISTED, Worlds
from stes.graphs.worlds.components import split
from stes.model import inclusive, label_components, ragged
from stes.runtime import Client, Floats, Ints


@dataclass(frozen=True)
class Blocks:
    """The independent blocks of events whose possible worlds are few enough to list."""

    worlds: Worlds
    instances: Ints
    """The events of these blocks, those with the most worlds first, so each layer is a prefix."""
    block: Ints
    """The block of each of `instances`."""
    strides: Ints
    """For each event, the number of consecutive layers in which it keeps one location."""
    sizes: Ints
    """The number of events in each layer."""
    too_large: Ints
    """The events of the other blocks, which have too many worlds to list."""

    @classmethod
    def of(cls, worlds: Worlds, client: Client) -> Self:
        """Find the independent blocks among events that each have finitely many locations."""
        counts, block = worlds.locations.counts, _blocks(worlds, client)
        bits = np.minimum(np.bincount(block, np.log2(counts)), 32)
        choices = np.rint(np.exp2(bits)).astype(np.int64)[block]
        # Blocks with one world may as well be one block.
        block = np.where(choices == 1, -1, block)
        order = np.lexsort([block, -choices])
        listed = order[choices[order] <= MAX_LISTED]
        block = pd.factorize(block[listed])[0]
        strides = pd.Series(counts[listed]).groupby(block).cumprod().to_numpy() // counts[listed]
        sizes = np.cumsum(np.bincount(choices[listed])[:0:-1])[::-1]
        return cls(worlds, listed, block, strides, sizes, np.flatnonzero(choices > MAX_LISTED))

    def layer(self, number: int) -> Ints:
        """Return each event's location in world `number` of its block, where there is one."""
        locations, size = self.worlds.locations, self.sizes[number]
        instances = self.instances[:size]
        turn = number // self.strides[:size] % locations.counts[instances]
        return np.asarray(locations.firsts[instances] + turn)


def count_layers(numbers: range, blocks: Blocks) -> tuple[pa.Array, pd.DataFrame]:
    """Find the event graphs in some of the blocks' worlds, and their expected numbers.

    Returns the encoded graphs, and a table of the `expected` copies of each `graph` in a `block`,
    over the worlds in which that block has so many `components`.
    """
    worlds = [blocks.worlds.at(blocks.layer(number)) for number in numbers]
    parts = split(worlds)
    sizes = blocks.sizes[numbers.start : numbers.stop]
    block = np.concatenate([blocks.block[:size] for size in sizes])
    layer = np.repeat(np.arange(len(worlds)), sizes)
    # A cell is one world of one block.
    is_first = (np.diff(block, prepend=-1) != 0) | (np.diff(layer, prepend=-1) != 0)
    chosen = np.concatenate([world.chosen for world in worlds])
    probabilities = np.multiply.reduceat(
        blocks.worlds.locations.probability[chosen], np.flatnonzero(is_first)
    )
    bases = ragged.bounds([len(world.types) for world in worlds])
    cell_of_vertex = np.empty(bases[-1], np.int64)
    vertices = np.concatenate([world.vertex for world in worlds]) + bases[layer]
    cell_of_vertex[vertices] = np.cumsum(is_first) - 1
    cell = cell_of_vertex[parts.first]
    frame = pd.DataFrame(
        {
            "graph": parts.graph,
            "block": block[is_first][cell],
            "components": np.bincount(cell)[cell],
            "expected": probabilities[cell],
        }
    )
    keys = ["graph", "block", "components"]
    return parts.records, frame.groupby(keys, sort=False, as_index=False).sum()


def _blocks(worlds: Worlds, client: Client) -> Ints:
    """Label each event with its block: the events it may link or merge with, directly or not."""
    locations = worlds.locations
    if worlds.clusters is None:
        links = worlds.link(locations.points, locations.times, client)
        one, other = locations.instance[links.leaders], locations.instance[links.followers]
    else:
        member = np.empty(worlds.clusters.max() + 1, np.int64)
        member[worlds.clusters] = locations.instance
        leaders, followers = _possible_links(worlds, worlds.clusters, client)
        one = np.concatenate([member[leaders], member[worlds.clusters]])
        other = np.concatenate([member[followers], locations.instance])
    return label_components(len(locations.counts), one, other)


def _possible_links(worlds: Worlds, clusters: Ints, client: Client) -> tuple[Ints, Ints]:
    """Find the pairs of microclusters whose means may be linked in some possible world."""
    centres, radii, earliest, latest = _mean_bounds(worlds, clusters)
    radius, within, count = worlds.linker.radius, worlds.linker.within, len(centres)
    # Each microcluster leads from its earliest time, and follows at its latest.
    leaders, followers, _ = worlds.link(
        np.concatenate([centres, centres]),
        np.concatenate([earliest, latest]),
        client,
        radius=radius + 2 * radii.max(),
        within=within + 2 * (latest - earliest).max(),
    )
    is_pair = (leaders < count) & (followers >= count)
    leaders, followers = leaders[is_pair], followers[is_pair] - count
    apart = np.linalg.norm(centres[leaders] - centres[followers], axis=1)
    is_near = apart <= 1.000001 * (radius + radii[leaders] + radii[followers])
    is_soon = earliest[followers] - latest[leaders] <= inclusive(within, np.abs(latest).max())
    return leaders[is_near & is_soon], followers[is_near & is_soon]


def _mean_bounds(worlds: Worlds, clusters: Ints) -> tuple[Floats, Floats, Floats, Floats]:
    """Bound each microcluster's mean over all worlds: centre, radius, earliest and latest time."""
    locations, merging = worlds.locations, worlds.merging
    assert merging is not None
    values = pd.DataFrame(np.column_stack([locations.points, locations.times]))
    is_sure = locations.counts[locations.instance] == 1
    # Members that are always there hold the mean back: it goes only part of the way to the others.
    anchors = values.where(pd.Series(is_sure), axis=0).groupby(clusters).transform("mean")
    anchors = anchors.fillna(values)
    pull = (np.bincount(clusters, ~is_sure) / np.bincount(clusters))[clusters] * ~is_sure
    corners = (anchors + (values - anchors).mul(pull, axis=0)).to_numpy()
    points, times = merging.space.on_ground(corners[:, :3]), corners[:, 3]
    centres, _ = merging.means(clusters, points, times)
    radii = pd.Series(np.linalg.norm(points - centres[clusters], axis=1)).groupby(clusters).max()
    # A mean of several is rounded, which may carry it just past these bounds.
    slack = 10.0**-merging.decimals * (np.bincount(clusters) > 1)
    spans = pd.Series(times.round(merging.decimals)).groupby(clusters)
    return centres, radii.to_numpy(), spans.min().to_numpy() - slack, spans.max().to_numpy() + slack
