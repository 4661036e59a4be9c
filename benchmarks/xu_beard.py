"""Reruns section 3.2 of Xu and Beard: `python -m benchmarks.xu_beard` prints Markdown tables.

The paper leaves some things open. Here the classes are equally likely, Minkowski's p is 3, and the
second set's shapes run from 0 to 1 under two levels of noise. Accuracy is over 200 draws of each
set, each split 70 to 30, where the paper has one.
"""

import statistics
import timeit
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein
from scipy.spatial.distance import cdist

import stes

DRAWS, RECORDS, TRAINING = 200, 100, 70
TABLE_1 = Path(__file__).parents[1] / "tests" / "examples" / "xu_beard_table1_precipitation.csv"


def binary_set(random):
    """50 steps, with events at a chance of 0.8 in the first, middle or last 20, and else 0.2."""
    labels = random.integers(3, size=RECORDS)
    since = np.arange(50) - 15 * labels[:, None]
    return random.random(since.shape) < np.where((since >= 0) & (since < 20), 0.8, 0.2), labels


def real_set(random, noise):
    """128 steps of a sine, a box, or a ramp and cliff, under white noise."""
    time = np.linspace(0, 1, 128)
    middle = (time > 0.25) & (time < 0.75)
    shapes = np.array([(1 + np.sin(2 * np.pi * time)) / 2, middle, middle * (2 * time - 0.5)])
    labels = random.integers(3, size=RECORDS)
    return shapes[labels] + random.normal(0, noise, (RECORDS, 128)), labels


def edit_distances(rows, others):
    words, other_words = ([row.tobytes() for row in table] for table in (rows, others))
    return process.cdist(words, other_words, scorer=Levenshtein.distance)


def plain_edit_distance(word, other):
    """The textbook's dynamic programme, as the paper's "EditD Dynamic"."""
    above = list(range(len(other) + 1))
    for row, letter in enumerate(word, 1):
        line = [row]
        for column, wanted in enumerate(other):
            line.append(
                min(above[column] + (letter != wanted), above[column + 1] + 1, line[-1] + 1)
            )
        above = line
    return above[-1]


def ours(measure):
    return {f"stes, `{measure}`": partial(stes.event_distances, measure=measure, unknown=1)}


USUAL = {
    "Euclidean": partial(cdist, metric="euclidean"),
    "Manhattan": partial(cdist, metric="cityblock"),
    "Minkowski": partial(cdist, metric="minkowski", p=3),
    "Cosine": partial(cdist, metric="cosine"),
}
ON_REAL = ours("ratio") | ours("ratio-reciprocal") | USUAL
SETS = {
    "1, binary": (binary_set, ours("binary") | {"Edit (RapidFuzz)": edit_distances} | USUAL),
    "2, noise 0.5": (partial(real_set, noise=0.5), ON_REAL),
    "2, noise 1": (partial(real_set, noise=1.0), ON_REAL),
}


def accuracy(distances, rows, labels):
    """The share of the test rows whose nearest training row has their label."""
    nearest = distances(rows[TRAINING:], rows[:TRAINING]).argmin(axis=1)
    return np.mean(labels[nearest] == labels[TRAINING:])


def microseconds(function, repeats):
    function()
    return [1e6 * seconds for seconds in timeit.repeat(function, number=1, repeat=repeats)]


def nearest_neighbor():
    print("| Set | Distance | Mean accuracy | Lowest | Median time of 15 |\n" + "| --- " * 5 + "|")
    for name, (simulate, distances) in SETS.items():
        draws = [simulate(np.random.default_rng(seed)) for seed in range(DRAWS)]
        for method, function in distances.items():
            scores = [accuracy(function, *draw) for draw in draws]
            time = statistics.median(microseconds(partial(accuracy, function, *draws[0]), 15))
            cells = name, method, f"{np.mean(scores):.1%}", f"{min(scores):.0%}", f"{time:,.0f} µs"
            print("|", " | ".join(cells), "|")


def table_4():
    events = stes.detect(pd.read_csv(TABLE_1, index_col=0), ">= 1")
    cells = events.is_event()
    words = cells.tolist()
    methods = {
        "`stes.similarity`": lambda: stes.similarity(events),
        "Edit, plain Python": lambda: [plain_edit_distance(a, b) for a in words for b in words],
        "Edit, RapidFuzz": lambda: edit_distances(cells, cells),
        "Jaccard, SciPy": lambda: cdist(cells, cells, "jaccard"),
    }
    print("| 5 sites by 20 steps, 100 times (µs) | Min | Lower quartile | Median | Upper | Max |")
    print("| --- " * 6 + "|")
    for name, function in methods.items():
        times = np.quantile(microseconds(function, 100), [0, 0.25, 0.5, 0.75, 1])
        print(f"| {name} |", " | ".join(f"{time:,.0f}" for time in times), "|")


if __name__ == "__main__":
    nearest_neighbor()
    print()
    table_4()
