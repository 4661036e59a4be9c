"""Run the scenarios whose names contain any of the given words, and print one Markdown table.

The exit status is 1 if any scenario misses its bound.
"""

import argparse
import multiprocessing
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from calibration.harness import outcome, scenarios

HEADER = "| Method | Data | Counted | Runs | Bound |\n| --- | --- | --- | --- | --- |"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m calibration", description=__doc__)
    parser.add_argument("words", nargs="*", default=[""])
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--first-seed", type=int, default=0, help="Develop on other seeds than 0.")
    parser.add_argument("--processes", type=int, default=os.cpu_count())
    asked = parser.parse_args()

    os.environ["NUMBA_NUM_THREADS"] = "1"
    seeds, missed = range(asked.first_seed, asked.first_seed + asked.runs), False
    print(HEADER)
    with ProcessPoolExecutor(asked.processes, multiprocessing.get_context("spawn")) as pool:
        for name, scenario in scenarios().items():
            if any(word in name for word in asked.words):
                count = sum(pool.map(partial(outcome, name), seeds, chunksize=5))
                holds = scenario.holds(count / asked.runs)
                missed |= not holds
                cells = scenario.method, scenario.data, scenario.counted, f"{count} of {asked.runs}"
                print(
                    "|",
                    " | ".join(cells),
                    "|",
                    scenario.bound if holds else "**missed**",
                    "|",
                    flush=True,
                )
    sys.exit(missed)


if __name__ == "__main__":
    main()
