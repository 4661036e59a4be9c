"""This module combines event matrices cell by cell, in Kleene's three-valued logic."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np
import pandas as pd

from stes.model.matrix import bits, runs
from stes.model.matrix.packed import PackedEvents, only
from stes.model.matrix.selection import SelectableEvents
from stes.model.time import Clock, Duration
from stes.runtime import Floats, InputError, Words

Matrix = TypeVar("Matrix", bound=SelectableEvents)


def both(a: Matrix, b: Matrix) -> Matrix:
    """Return the matrix `a & b`: the cells that are events in both, with the levels of `a`."""
    a, b = _aligned(a, b)
    name = f"{_term(a)} and {_term(b)}"
    return _with_cells(a, a.event_bits & b.event_bits, _possible(a) & _possible(b), name)


def either(a: Matrix, b: Matrix) -> Matrix:
    """Return the matrix `a | b`: the cells that are events in either, without levels."""
    a, b = _aligned(a, b)
    name = f"{_term(a)} or {_term(b)}"
    certain, possible = a.event_bits | b.event_bits, _possible(a) | _possible(b)
    return _with_cells(_without_levels(a), certain, possible, name)


def negation(a: Matrix) -> Matrix:
    """Return the matrix `~a`, whose events are the observed cells with no event in `a`."""
    every = runs.ones(a.shape[1])
    certain, possible = every & ~_possible(a), every & ~a.event_bits
    return _with_cells(_without_levels(a), certain, possible, f"not {_term(a)}")


def then(a: Matrix, b: Matrix, within: Duration) -> Matrix:
    """Return the events of `b` that come 1 to `within` steps after one of `a` at that site."""
    a, b = _aligned(a, b)
    reach = a.steps("within", within)
    if reach < 1:
        raise InputError(f"`within=` must be at least 1 step, not {within!r}.")

    def after(words: Words) -> Words:
        return runs.smear(runs.shift(words, 1), reach - 1)

    name = f"{_term(a)} then {_term(b)} within {within}"
    return _with_cells(
        b, b.event_bits & after(a.event_bits), _possible(b) & after(_possible(a)), name
    )


def on_all_sites(matrices: Sequence[Matrix]) -> list[Matrix]:
    """Extend matrices of the same steps to the union of their sites. Added cells are missing."""
    if all(events.sites.equals(matrices[0].sites) for events in matrices):
        return list(matrices)
    sites = pd.concat([events.site_table for events in matrices])
    return [
        _reindexed(events, sites[~sites.index.duplicated()], events.edges) for events in matrices
    ]


def _possible(events: PackedEvents) -> Words:
    """Return a bit array of the cells that are events or missing, and so may be events."""
    missing = events.missing_bits
    return events.event_bits if missing is None else events.event_bits | missing


def _without_levels(events: Matrix) -> Matrix:
    return replace(
        events, levels=None, scale="ratio", classes=(), units="", threshold=None, climatology=None
    )


def _with_cells(events: Matrix, certain: Words, possible: Words, name: str) -> Matrix:
    missing = possible & ~certain
    if events.season:
        certain = certain & bits.pack(events.in_season[None])
        missing = missing | bits.pack(~events.in_season[None])
    return replace(only(events, certain), missing_bits=missing, name=name)


def _term(events: PackedEvents) -> str:
    return events.name if events.name.isidentifier() else f"({events.name})"


def _aligned(a: Matrix, b: Matrix) -> tuple[Matrix, Matrix]:
    """Extend two matrices to the union of their sites and time steps. Added cells are missing."""
    if not isinstance(b, type(a)):
        raise InputError(f"Events combine with another EventMatrix, not with {type(b).__name__}.")
    if a.season != b.season:  # Either may decide a cell, so the result covers both seasons.
        months = tuple(sorted({*a.season, *b.season})) if a.season and b.season else ()
        a, b = (replace(events, season=months if len(months) < 12 else ()) for events in (a, b))
    if a.sites.equals(b.sites) and a.edges.equals(b.edges):
        return a, b
    if a.sites.intersection(b.sites).empty:
        raise InputError(f"The events {a.name!r} and {b.name!r} have no site in common.")
    sites = pd.concat([a.site_table, b.site_table[~b.sites.isin(a.sites)]])
    edges = _shared_edges(a, b)
    return _reindexed(a, sites, edges), _reindexed(b, sites, edges)


def _shared_edges(a: PackedEvents, b: PackedEvents) -> pd.Index:
    one, other = Clock.of(a.edges), Clock.of(b.edges)
    if one.kind == other.kind:
        edges = a.edges.union(b.edges.tz_convert(one.zone) if one.zone else b.edges)
        adjoining = all((np.diff(edges.get_indexer(m.edges)) == 1).all() for m in (a, b))
        if adjoining and len(edges) < len(a.edges) + len(b.edges):
            return edges
    raise InputError(
        f"The events {a.name!r} and {b.name!r} are not on the same steps: one has a step from "
        f"{a.edges[0]} to {a.edges[1]}, the other from {b.edges[0]} to {b.edges[1]}. Detect both "
        "with one `step=`, over periods that meet."
    )


def _reindexed(events: Matrix, site_table: pd.DataFrame, edges: pd.Index) -> Matrix:
    events = events.select(site_table.index[site_table.index.isin(events.sites)])
    rows, first = site_table.index.get_indexer(events.sites), edges.get_loc(events.edges[0])
    every = runs.ones(len(edges) - 1)

    def placed(words: Words) -> Words:
        wide = np.zeros((len(site_table), every.shape[1]), np.uint64)
        wide[rows, : words.shape[1]] = words
        return runs.shift(wide, first)

    def by_site(table: Floats | None) -> Floats | None:
        if table is None:
            return None
        longer = np.full((len(site_table), table.shape[1]), np.nan, table.dtype)
        longer[rows] = table
        return longer

    observed = events.event_bits | (runs.ones(events.shape[1]) & ~_possible(events))
    return replace(
        events,
        event_bits=placed(events.event_bits),
        missing_bits=every & ~placed(observed),
        site_table=site_table,
        edges=edges,
        threshold=by_site(events.threshold),
        climatology=by_site(events.climatology),
    )
