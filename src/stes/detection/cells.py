"""The outcome of a rule at each cell, packed into bits so that the observations can be freed.

A *cell* is one site at one time step. A *run* is a sequence of consecutive cells of one site that
meet the rule. Bit masks have a row for each site and hold 64 steps in each word.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stes.detection.evaluation import Outcome
from stes.model import ragged
from stes.model.matrix import bits, runs
from stes.runtime import Array, Words


@dataclass(frozen=True)
class Cells:
    """Bit masks, site by step, of the cells that meet a rule and of those that are missing.

    The minimum duration and the joining of gaps have not yet been applied.
    """

    steps: int
    met: Words
    missing: Words
    kept: Words
    """The mask of cells that may become events: they meet the rule, or lie in a joinable gap."""
    values: Array
    """The observed value of each cell in `kept`, site by site in time order."""

    @classmethod
    def of(cls, outcome: Outcome, values: Array, join_gap: int) -> "Cells":
        """Pack a rule's outcome, with the observed values of the cells that may become events.

        `values` is site by step, or has no rows if event levels are not wanted.
        """
        steps = values.shape[1]
        kept = outcome.met
        if not len(values):
            kept = np.zeros(kept.shape, np.uint64)
        elif join_gap:
            # A run may have ended just before the block's first step.
            opening = runs.span(0, join_gap, steps)
            kept = kept | (outcome.failed & (runs.smear(kept, join_gap) | opening))
        missing = runs.ones(steps) & ~outcome.met & ~outcome.failed
        chosen = np.flatnonzero(bits.unpack(kept, steps))
        return cls(steps, outcome.met, missing, kept, values.ravel()[chosen])

    def split(self, parts: Sequence[slice]) -> list["Cells"]:
        """Split the cells into groups of sites, one for each slice of rows in `parts`."""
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
        """Return the cells from time step `first` onwards."""
        rows = (
            bits.between(words, first, self.steps) for words in (self.met, self.missing, self.kept)
        )
        met, missing, kept = rows
        values = self.values_at(self.kept & runs.span(first, self.steps, self.steps))
        return Cells(self.steps - first, met, missing, kept, values)

    def with_sites(self, sites: int) -> "Cells":
        """Return the cells padded to `sites` rows, with the added sites missing throughout."""
        blank = np.zeros((sites - len(self.met), self.met.shape[1]), np.uint64)
        added = Cells(self.steps, blank, blank | runs.ones(self.steps), blank, self.values[:0])
        return stacked([self, added])

    def values_at(self, chosen: Words) -> Array:
        """Return the observed values at the cells of `chosen`, a subset of the mask `kept`."""
        if np.array_equal(chosen, self.kept):
            return self.values
        return self.values[runs.among(chosen, self.kept)]


def stacked(parts: Sequence[Cells]) -> Cells:
    """Concatenate cells along the site axis. All parts must cover the same time steps."""
    if len(parts) == 1:
        return parts[0]
    columns = zip(
        *((part.met, part.missing, part.kept, part.values) for part in parts), strict=True
    )
    return Cells(parts[0].steps, *(np.concatenate(column) for column in columns))


def chained(parts: Sequence[Cells]) -> Cells:
    """Concatenate cells along the time axis. All parts must cover the same sites."""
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
