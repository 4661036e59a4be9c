"""Sequences by listing every path. `types` maps an instance to its type; a link is a pair."""

from collections import Counter, defaultdict


def chains(types, links, max_length):
    """Each sequence's chains."""
    followers, found = defaultdict(list), defaultdict(list)
    for leader, follower in links:
        followers[leader].append(follower)
    paths = [tuple(link) for link in links]
    while paths and len(paths[0]) <= (max_length or len(types)):
        for path in paths:
            found[tuple(types[instance] for instance in path)].append(path)
        paths = [(*path, follower) for path in paths for follower in followers[path[-1]]]
    return dict(found)


def indices(types, links, max_length, participation="exact"):
    """Each sequence's participation index."""
    sizes, found = Counter(types.values()), chains(types, links, max_length)

    def ratio(sequence, position):
        if participation == "forward" and position == 0:
            return 1
        paths = found[sequence if participation == "exact" else sequence[: position + 1]]
        return len({path[position] for path in paths}) / sizes[sequence[position]]

    return {s: min(ratio(s, position) for position in range(len(s))) for s in found}


def select(
    index, min_participation=0, top=None, start_with=(), end_with=(), contain=(), closed=False
):
    """The (sequence, index) pairs that a miner should return, in order."""
    kept = {
        s: value
        for s, value in index.items()
        if value >= min_participation
        and (not start_with or s[0] in start_with)
        and (not end_with or s[-1] in end_with)
        and set(contain) <= set(s)
    }
    if closed:
        absorbed = {part for s in kept for part in (s[1:], s[:-1]) if kept.get(part) == kept[s]}
        kept = {s: value for s, value in kept.items() if s not in absorbed}
    return sorted(kept.items(), key=lambda item: (-item[1], len(item[0]), item[0]))[:top]
