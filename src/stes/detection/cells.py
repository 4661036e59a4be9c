"""Judged cells in packed form: all that is kept of a tile once its values have been read."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stes.detection.judging import Verdict
from stes.model import ragged
from stes.model.matrix import bits, runs
from stes.runtime import Array, Words


@dataclass(frozen=True)
class Cells:
    """Sites by steps, before runs are considered."""

    steps: int
    met: Words
    missing: Words
    kept: Words
    """The cells that may become events: those that meet the rule, and gaps that may be joined."""
    values: Array
    """The value of each kept cell, site by site in time order."""

    @classmethod
    def of(cls, verdict: Verdict, values: Array, join_gap: int) -> "Cells":
        """Keep what matters of a block. `values` has no rows where none are wanted."""
        steps = values.shape[1]
        kept = verdict.met
        if not len(values):
            kept = np.zeros(kept.shape, np.uint64)
        elif join_gap:
            # A run may have ended just before the block's first step.
            opening = runs.span(0, join_gap, steps)
            kept = kept | (verdict.failed & (runs.smear(kept, join_gap) | opening))
        missing = runs.ones(steps) & ~verdict.met & ~verdict.failed
        chosen = np.flatnonzero(bits.unpack(kept, steps))
        return cls(steps, verdict.met, missing, kept, values.ravel()[chosen])

    def split(self, parts: Sequence[slice]) -> list["Cells"]:
        """Cut into groups of sites."""
        offsets = ragged.bounds(bits.count(self.kept))
        return [
            Cells(
                self.steps,
                self.met[rows],
                self.missing[rows],
                self.kept[rows],
                self.values[offsets[rows.start] : offsets[rows.stop]],
            )
            for rows in parts
        ]

    def since(self, first: int) -> "Cells":
        """Only the steps from this one on."""
        rows = (
            bits.between(words, first, self.steps) for words in (self.met, self.missing, self.kept)
        )
        met, missing, kept = rows
        values = self.values_at(self.kept & runs.span(first, self.steps, self.steps))
        return Cells(self.steps - first, met, missing, kept, values)

    def with_sites(self, sites: int) -> "Cells":
        """With rows of missing cells added, to make this many."""
        blank = np.zeros((sites - len(self.met), self.met.shape[1]), np.uint64)
        added = Cells(self.steps, blank, blank | runs.ones(self.steps), blank, self.values[:0])
        return stacked([self, added])

    def values_at(self, chosen: Words) -> Array:
        """The values of some of the kept cells."""
        if np.array_equal(chosen, self.kept):
            return self.values
        return self.values[runs.among(chosen, self.kept)]


def stacked(parts: Sequence[Cells]) -> Cells:
    """The sites of several parts, over the same steps."""
    if len(parts) == 1:
        return parts[0]
    columns = zip(
        *((part.met, part.missing, part.kept, part.values) for part in parts), strict=True
    )
    return Cells(parts[0].steps, *(np.concatenate(column) for column in columns))


def chained(parts: Sequence[Cells]) -> Cells:
    """The steps of several parts, one after the other, at the same sites."""
    if len(parts) == 1:
        return parts[0]

    def end_to_end(rows: Sequence[Words]) -> Words:
        if not any(part.steps % 64 for part in parts[:-1]):
            return np.hstack(rows)
        pairs = zip(rows, parts, strict=True)
        return bits.pack(np.hstack([bits.unpack(words, part.steps) for words, part in pairs]))

    sites = np.arange(len(parts[0].met), dtype=np.min_scalar_type(len(parts[0].met)))
    owners = np.concatenate([np.repeat(sites, bits.count(part.kept)) for part in parts])
    return Cells(
        sum(part.steps for part in parts),
        end_to_end([part.met for part in parts]),
        end_to_end([part.missing for part in parts]),
        end_to_end([part.kept for part in parts]),
        np.concatenate([part.values for part in parts])[np.argsort(owners, kind="stable")],
    )
