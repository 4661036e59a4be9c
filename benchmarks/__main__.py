"""Run the benchmarks whose names contain any argument, or all, and print one Markdown table."""

import importlib
import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.harness import Row, Skipped, measure

HEADER = ("Feature", "Workload", "stes", "Peak", "Peer or baseline", "Its time", "Ratio", "Target")


def spell(seconds: float | None) -> str:
    if seconds is None:
        return ""
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def cells(row: Row) -> tuple[str, ...]:
    ratio = row.peer_seconds / row.seconds if row.peer_seconds else None
    targets = []
    if row.least_ratio:
        targets.append((f"{round(row.least_ratio, 2):g}x", ratio >= row.least_ratio))
    if row.most_seconds:
        targets.append((spell(row.most_seconds), row.seconds <= row.most_seconds))
    if row.most_gb:
        targets.append((f"{row.most_gb:g} GB", row.peak_gb <= row.most_gb))
    return (
        row.feature,
        row.workload,
        spell(row.seconds),
        f"{row.peak_gb:.1f} GB",
        row.peer,
        spell(row.peer_seconds),
        "" if ratio is None else f"{float(f'{ratio:.3g}'):g}x",
        ", ".join(f"{target} {'met' if met else 'MISSED'}" for target, met in targets),
    )


def main(wanted: list[str]) -> None:
    print("|", " | ".join(HEADER), "|")
    print("| --- " * len(HEADER) + "|", flush=True)
    for path in sorted(Path(__file__).parent.glob("bench_*.py")):
        module = f"benchmarks.{path.stem}"
        for case in vars(importlib.import_module(module)):
            name = f"{path.stem}.{case}"
            if not case.startswith("bench_") or not any(word in name for word in wanted or [""]):
                continue
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                try:
                    for row in process.submit(measure, module, case).result():
                        print("|", " | ".join(cells(row)), "|", flush=True)
                except Skipped as reason:
                    print(f"skipped {name}: {reason}", file=sys.stderr)


if __name__ == "__main__":
    main(sys.argv[1:])
