"""Small random uncertain tables, and results as dictionaries."""

import numpy as np
import pandas as pd
from naive.events import graphs as naive

COLUMNS = ["id", "type", "x", "y", "start", "probability"]


def random_rows(seed, instances=9, uncertain=4, types="ABC", width=8, duration=6):
    """Whole-number places and times, so that ties and exact bounds are common."""
    random = np.random.default_rng(seed)
    rows = []
    for number in range(instances):
        name = str(random.choice(list(types)))
        count = random.integers(2, 4) if number < uncertain else 1
        for chance in random.dirichlet(np.ones(count)):
            x, y, time = map(int, random.integers(0, [width, 2, duration]))
            rows.append((f"e{number:02}", name, x, y, time, float(chance)))
    return rows


def table_of(rows):
    return pd.DataFrame(rows, columns=COLUMNS)


def by_pattern(result, column="support"):
    """A column under each pattern's naive canonical form. No pattern may come twice."""
    values = dict(
        zip(map(naive.canonical, result.nodes, result.edges), result[column], strict=True)
    )
    assert len(values) == len(result)
    return values
