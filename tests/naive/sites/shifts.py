"""A naive reference version of `shifted_sites`, which compares all pairs in every round."""

import math

import numpy as np


def alike(ours, theirs):
    seen = ~np.isnan(ours + theirs)
    union = np.maximum(ours, theirs)[seen].sum()
    return (ours * theirs)[seen].sum() / union if union >= 5 else math.nan


def shifted_sites(cells, places, k):
    sites = set(range(len(cells)))
    scores = {
        (a, b): (alike(x, y), alike(x[:-1], y[1:]), alike(x[1:], y[:-1]))
        for a, x in enumerate(cells)
        for b, y in enumerate(cells)
        if a != b
    }
    remoteness = {
        pair: -max(three) if places is None else math.dist(*places[list(pair)])
        for pair, three in scores.items()
        if not math.isnan(sum(three))
    }
    found = []
    while len(sites) > 2:
        clear = []
        for a in sites:
            near = sorted((remoteness[a, b], b) for b in sites if (a, b) in remoteness)[:k]
            if not near:
                continue
            same, early, late = np.mean([scores[a, b] for _, b in near], axis=0)
            error = math.sqrt((early + late) / (2 * np.nansum(cells[a])))
            if max(early, late) >= 1.2 * same and abs(early - late) > 3 * error:
                clear.append((a, 1 if early > late else -1, same, max(early, late)))
        if not clear:
            break
        best = max(shifted - same for _, _, same, shifted in clear)
        found += [row for row in clear if row[3] - row[2] >= 0.7 * best]
        sites -= {row[0] for row in found}
    return found
