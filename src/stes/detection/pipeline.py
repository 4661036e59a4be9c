"""The steps that every block goes through: read, place on steps, judge, then runs and levels."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from stes.detection.cells import Cells, stacked
from stes.detection.judging import Judge
from stes.detection.levels import Leveller
from stes.detection.readings import Block
from stes.detection.source import Field, Region
from stes.detection.stepping import Stepping
from stes.detection.survey import Survey, Tally, surveyed
from stes.model import runs
from stes.model.arrays import Array, Ints, Words
from stes.model.work import slices

BLOCK_CELLS = 500_000
"""The cells that are judged at once, few enough to stay in the processor's cache."""


class Found(NamedTuple):
    """The finished events of some sites."""

    sites: Ints
    events: Words
    missing: Words
    levels: Array


@dataclass(frozen=True)
class Pipeline:
    """One call of `detect`, with its options checked."""

    stepping: Stepping
    hows: dict[str, str | None]
    """How each variable that the judge reads is gathered."""
    judge: Judge
    leveller: Leveller
    min_duration: int
    join_gap: int

    def judged(self, tile: Block, sites: Ints, samples: slice, tally: Tally) -> Cells:
        """Judge a tile, a few sites at a time."""
        steps = self.stepping.steps(samples)
        width = max(steps.stop - steps.start, samples.stop - samples.start)
        height = len(sites) if self.judge.needs == "all" else max(16, BLOCK_CELLS // width)
        parts = []
        for rows in slices(len(sites), height):
            block = self.placed(tile, rows, samples, tally)
            verdict = self.judge.verdict(block, sites[rows])
            tally.subject = verdict.subject or self.judge.variables[0]
            values = self.leveller.values(block[tally.subject])
            parts.append(Cells.of(verdict, values, self.join_gap))
        return stacked(parts)

    def placed(self, tile: Block, rows: slice, samples: slice, tally: Tally) -> Block:
        """Some rows of a tile, on the regular steps."""
        block = {}
        for name, readings in tile.items():
            part, survey = surveyed(readings.map(lambda cells: np.ascontiguousarray(cells[rows])))
            block[name], incomplete = self.stepping.place(part, samples, self.hows[name])
            tally.add(name, survey + Survey(incomplete=incomplete))
        return block

    def finished(self, cells: Cells, sites: Ints) -> Found:
        """The events of sites whose whole record has been judged."""
        events, missing = runs.interval_events(
            cells.met, cells.missing, cells.steps, self.min_duration, self.join_gap
        )
        return Found(sites, events, missing, self.leveller.of_events(cells, events))


def read(fields: dict[str, Field], region: Region) -> Block:
    """A tile of each variable."""
    return {name: variable.read(region) for name, variable in fields.items()}
