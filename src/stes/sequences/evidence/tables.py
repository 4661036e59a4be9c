"""`sequence_chains`, which lists the chains of events that support a sequence."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from stes.follow import FollowGraph
from stes.model import Types, whole_or_none
from stes.runtime import Floats, Ints, fits_in_memory, warn
from stes.sequences.evidence.chains import Chains
from stes.sequences.options import Strength
from stes.sequences.results import spell
from stes.sequences.search.focus import sequence_list

MAX_CHAINS = 10_000

_BYTES_PER_ROW = 300


def sequence_chains(
    graph: FollowGraph,
    sequences: pd.DataFrame | Types | Iterable[Types],
    *,
    max_chains: int | None = MAX_CHAINS,
    min_strength: float = 0,
    strongest: float = 1.0,
) -> pd.DataFrame:
    """List the chains of linked events that support a sequence, or each of several.

    Parameters
    ----------
    graph
        The linked events, from `follow_points` or `follow_regions`.
    sequences
        A tuple of types, text such as "Hail -> Tornado", a list of either, or rows of a miner's
        result.
    max_chains
        Of a sequence with more chains, this many are taken, evenly spaced in order of time, with
        a warning. None takes all.
    min_strength, strongest
        As in `mine_sequences`.

    Returns
    -------
    pandas.DataFrame
        A row for each event of each chain: `sequence` (as text), `chain` (numbered from 1
        through the table), `position` (from 1), and the event's `id`, `type`, `start`, `end`,
        and `lon` and `lat` or `x` and `y`. A region's place is the centre of its first slice.
        `delay` (start to start), `distance` (in kilometres on lon/lat data) and `strength` are
        those of the link from the position before. `instance` is the event's number in the
        graph, by which `chain_events` finds its outline.

    Examples
    --------
    >>> import stes
    >>> table = pd.DataFrame({"type": list("ABB"), "start": [0, 1, 2], "x": [0, 3, 4], "y": 0})
    >>> graph = stes.follow_points(table, distance=5, within=2)
    >>> sequence_chains(graph, ("A", "B"))[["chain", "position", "id", "delay", "distance"]]
       chain  position  id  delay  distance
    0      1         1   0    NaN       NaN
    1      1         2   1    1.0       3.0
    2      2         1   0    NaN       NaN
    3      2         2   2    2.0       4.0
    """
    links = Strength.of(graph, min_strength, strongest).kept(graph.arrays)
    most, names = whole_or_none("max_chains", max_chains), graph.instances.rows.type_names
    events = graph.instances.to_frame().assign(instance=np.arange(len(graph.instances)))
    parts = []
    for codes in dict.fromkeys(sequence_list(sequences, names)):
        chains = Chains.of(links, graph.instances.types, codes)
        text = spell([names[code] for code in codes], "->")
        if most is not None and chains.count > most:
            warn(
                f"Took {most:,} of the {chains.count:,.0f} chains of {text}, evenly spaced. "
                "Raise `max_chains=` for more."
            )
        size = min(chains.count, most or np.inf) * len(codes) * _BYTES_PER_ROW
        fits_in_memory(size, f"The chains of {text}", "Lower `max_chains=`.")
        parts.append(_table(graph, events, text, *chains.some(most)))
    nothing = _table(graph, events, "", np.empty((0, 2), np.int32), np.empty((0, 1)))
    table = pd.concat(parts or [nothing], ignore_index=True)
    table.insert(1, "chain", (table["position"] == 1).cumsum())
    return table


def _table(
    graph: FollowGraph, events: pd.DataFrame, text: str, chains: Ints, strengths: Floats
) -> pd.DataFrame:
    instances, rows = graph.instances, graph.instances.rows
    count, length = chains.shape
    x, y = rows.x[instances.first_row[chains]], rows.y[instances.first_row[chains]]

    def by_event(of_steps: Floats) -> Floats:
        return np.column_stack([np.full(count, np.nan), of_steps]).ravel()

    table = events.iloc[chains.ravel()].assign(
        sequence=pd.array([text], dtype="str").repeat(chains.size),
        position=np.tile(np.arange(1, length + 1), count),
        delay=rows.clock.spans(by_event(np.diff(instances.start[chains]))),
        distance=by_event(rows.space.between(x[:, :-1], y[:, :-1], x[:, 1:], y[:, 1:])),
        strength=by_event(strengths),
    )
    columns = "sequence", "position", *events.columns[:-1], "delay", "distance", "strength"
    return table[[*columns, "instance"]]
