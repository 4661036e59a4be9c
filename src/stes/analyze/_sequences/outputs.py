"""This module turns sequences, links and chains into the files that `stes sequences` writes."""

import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

import stes
from stes.analyze._sequences.linking import Linked
from stes.analyze.core.run import Run
from stes.follow import FollowGraph, Links, link_table
from stes.runtime import counted, slices, warn
from stes.sequences import spell, with_units

MOST_LINKS = 1_000_000
"""More links than this are written only on request, and this many at a time."""

_OF_TRIALS = ["mean", "median", "low", "high", "found"]


def add_sequences(run: Run, found: pd.DataFrame) -> None:
    """Add sequences.csv, and trials.csv if the sequences have an index in each trial."""
    names = [spell(sequence, "->") for sequence in found["sequence"]]
    first = ["sequence", "length", "participation"]
    rest = found.columns.drop([*first, "values"], errors="ignore")
    run.table(
        "sequences.csv",
        found.assign(sequence=names)[[*first, *sorted(rest, key=_OF_TRIALS.__contains__)]],
    )
    if "values" in found:
        columns = [f"trial_{number + 1}" for number in range(run.settings["trials"])]
        values = np.array(found["values"].tolist(), np.float32).reshape(-1, len(columns))
        trials = pd.DataFrame(values, columns=columns)
        trials.insert(0, "sequence", names)
        run.table("trials.csv", trials)


def add_links(run: Run, linked: Linked, is_asked: bool) -> None:
    """Add links.csv, strongest first. If it is large, it is by leader, and only made if asked."""
    is_certain = isinstance(linked, FollowGraph)
    events, links = (
        (linked.instances, linked.arrays)
        if isinstance(linked, FollowGraph)
        else (linked.likeliest, linked.links)
    )

    def table(some: Links) -> pd.DataFrame:
        frame = with_units(events.rows, link_table(events, some))
        return frame if is_certain else frame.rename(columns={"strength": "probability"})

    if len(links.leaders) <= MOST_LINKS:
        run.table("links.csv", table(links.strongest_first()))
    elif is_asked:
        run.file("links.csv", partial(_write_in_pieces, links, table))
    else:
        warn(
            f"There are {len(links.leaders):,} links, so links.csv was left out. "
            "For it, give `links=True`."
        )


def _write_in_pieces(links: Links, table: Callable[[Links], pd.DataFrame], path: Path) -> None:
    with path.open("wb") as whole, TemporaryDirectory(dir=path.parent) as folder:
        for span in slices(len(links.leaders), MOST_LINKS):
            stes.write_table(table(links.take(span)), scratch := Path(folder, "piece.csv"))
            with scratch.open("rb") as piece:
                if span.start:
                    piece.readline()
                shutil.copyfileobj(piece, whole)


def add_chains(run: Run, graph: FollowGraph, sequences: list[Any], options: dict[str, Any]) -> None:
    """Add the chains behind some sequences, as a table and as lines and events for a GIS."""
    chains = stes.sequence_chains(graph, sequences, **options)
    run.table("chains.csv", with_units(graph.instances.rows, chains).drop(columns="instance"))
    run.table("chain_lines.gpkg", stes.chain_lines(graph, chains))
    run.table("chain_events.gpkg", stes.chain_events(graph, chains))
    run.say(f"Exported {counted(chains['chain'].nunique(), 'chain')}.")
