"""Rows as the lines of a Markdown table."""

from collections.abc import Iterator

from benchmarks.harness import Failure, Row

COLUMNS = (
    *("Feature", "Workload", "Time", "Peak", "Peer or baseline", "Its time", "Ratio"),
    *("At ten times", "Growth", "Target"),
)
LEGEND = """
Peak is a call's own memory, above what the process held before, or a command's whole memory.
Ratio is the peer's time over ours. A floor does only a part of the job, so under 1x is usual.
At ten times the workload's first number: our time and peak, and the ratio if the peer is quick.
Growth is that of our time and peak (from at least 10 MB), of what the job needs. Its target is at
most 1.3 times the need."""
LEAST_PEAK = 10e6
"""A smaller peak is mostly the allocator's doing, so growth is counted from this."""


def header() -> str:
    return _line(*COLUMNS) + "\n" + _line(*["---"] * len(COLUMNS))


def line(row: Row | Failure) -> str:
    if isinstance(row, Failure):
        return _line(row.name, *[""] * (len(COLUMNS) - 2), "FAILED")
    ours = row.feature, row.workload, _time(row.cost.seconds), _memory(row.cost.peak)
    theirs = row.peer, _time(row.peer_seconds), _times(row.peer_seconds / row.cost.seconds)
    targets = ", ".join(f"{name} {'met' if met else 'MISSED'}" for name, met in _targets(row))
    return _line(*ours, *theirs, *_tenfold(row), targets)


def _tenfold(row: Row) -> tuple[str, str]:
    if not (large := row.tenfold):
        return "", ""
    ratio = large.peer_seconds and _times(large.peer_seconds / large.cost.seconds)
    figures = _time(large.cost.seconds), _memory(large.cost.peak), ratio
    growth = ", ".join(map(_times, _growth(row)))
    return ", ".join(filter(None, figures)), f"{growth} of {_times(large.needs)}"


def _growth(row: Row) -> Iterator[float]:
    usual, large = row.cost, row.tenfold.cost
    yield large.seconds / usual.seconds
    if usual.peak is not None:
        yield max(large.peak, LEAST_PEAK) / max(usual.peak, LEAST_PEAK)


def _targets(row: Row) -> Iterator[tuple[str, bool]]:
    cost = row.cost
    if row.least_ratio:
        yield _times(row.least_ratio), row.peer_seconds / cost.seconds >= row.least_ratio
    if row.most_seconds:
        yield _time(row.most_seconds), cost.seconds <= row.most_seconds
    if row.most_gb and cost.peak is not None:
        yield f"{row.most_gb:g} GB in all", cost.before + cost.peak <= row.most_gb * 1e9
    if row.tenfold:
        yield "growth", max(_growth(row)) <= row.tenfold.allowed * row.tenfold.needs


def _line(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def _time(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def _memory(size: float | None) -> str:
    if size is None:
        return ""
    if size < 1e6:
        return "< 1 MB"
    return f"{size / 1e6:.0f} MB" if size < 999.5e6 else f"{size / 1e9:.1f} GB"


def _times(ratio: float) -> str:
    digits = 3 if ratio >= 1 else 2
    return f"{float(f'{ratio:.{digits}g}'):,g}x"
