"""Interval patterns and rules, on the published workloads.

Peers are run where the environment has their full paths. Each prints its own time for the mining.

- STES_TIRPCLO: TIRPClo's complete miner, taking `FILE_STEM CASES PERCENT GAP`
- STES_VERTTIRP: vertTIRP_c, taking `FILE SUPPORT` with whole-number times, and printing `COUNT n`
- STES_ZMINER: Z-Miner's `ZMiner.py`

Without its peer, a workload is set beside a plain Python miner that lists every occurrence.
"""

import math
import os
import re
import subprocess
import sys
import time
from collections import defaultdict
from functools import partial
from pathlib import Path

import pandas as pd

import stes
from benchmarks.costs import measure, timed
from benchmarks.harness import Row, Tenfold, real

DENSE = {"min_support": 0.5, "max_size": 4}


def _output(*line):
    return subprocess.run(list(map(str, line)), check=True, capture_output=True, text=True).stdout


def _tirpclo(program, table, folder, min_support, max_gap):
    triples = table[["start", "end", "type"]].astype(str).agg(",".join, axis=1) + ";"
    cases = triples.groupby(table["case"]).sum()
    lines = "".join(f"{case},{case};\n{events}\n" for case, events in cases.items())
    (folder / "in.csv").write_text(f"startToncepts\nnumberOfEntities,{len(cases)}\n{lines}")
    said = _output(program, folder / "in", len(cases), 100 * min_support, max_gap + 1)
    patterns = next(folder.glob(f"in-*-{max_gap + 1}.txt")).read_text().splitlines()
    return len(patterns), int(said.split()[-1]) / 1000


def _verttirp(program, table, folder, min_support):
    names = {"case": "sid", "start": "start_time", "end": "end_time", "type": "value"}
    table.rename(columns=names).to_csv(folder / "in.csv", sep=";", index=False)
    said = _output("env", "-C", folder, program, "in.csv", min_support)
    return int(re.search(r"COUNT (\d+)", said)[1]), float(re.search(r"TIRP: (\S+)", said)[1])


def _zminer(program, table, folder, min_support, max_gap):
    table.to_csv(folder / "in.txt", sep=" ", header=False, index=False)
    said = _output(sys.executable, program, folder / "in.txt", min_support, 0, max_gap + 1)
    larger, seconds = (re.search(rf"{name}: (\S+)", said)[1] for name in ("MENTS", "CONSUMED"))
    singles = table.groupby("type")["case"].nunique() >= min_support * table["case"].nunique()
    return int(larger) + singles.sum(), float(seconds)


def _listing(table, min_support, max_gap=math.inf):
    """The number of frequent patterns, level by level, with every occurrence held."""
    began, count = time.perf_counter(), 0
    by_case = table.groupby("case")[["start", "end", "type"]]
    cases = [sorted(set(rows.itertuples(index=False, name=None))) for _, rows in by_case]
    level = [[(case, 0, ()) for case in range(len(cases))]]
    while level:
        grown = defaultdict(list)
        for case, first, chosen in (place for places in level for place in places):
            reach = min((end for _, end, _ in chosen), default=math.inf) + max_gap
            for position, event in enumerate(cases[case][first:], first):
                if event[0] > reach:
                    break
                events = (*chosen, event)
                times = sorted({moment for part in events for moment in part[:2]})
                pattern = tuple((times.index(a), times.index(b), name) for a, b, name in events)
                grown[pattern].append((case, position + 1, events))
        least = min_support * len(cases)
        level = [places for places in grown.values() if len({p[0] for p in places}) >= least]
        count += len(level)
    return count, time.perf_counter() - began


def _intervals(name):
    return stes.read_intervals(real(f"intervals/{name}"))


def _beside_peer(name, options, expected, peer, run_peer):
    table = _intervals(name)
    mine = partial(stes.mine_patterns, table, **options)
    patterns, cost = mine(), measure(mine, repeats=10)
    plain = table[["case", "type", "start", "end"]].dropna().astype({"start": int, "end": int})
    plain["case"] = pd.factorize(plain["case"])[0]
    plain = plain.sort_values(["case", "start", "end", "type"])
    if program := os.environ.get(f"STES_{peer.upper().replace('-', '')}"):
        count, peer_seconds = run_peer(program, plain, Path.cwd(), **options)
    else:
        peer, (count, peer_seconds) = "listing in Python", _listing(plain, **options)
    assert len(patterns) == count == expected, (len(patterns), count)
    asked = ", ".join(f"{option}={value}" for option, value in options.items())
    workload = f"{name}, {asked}: {count:,} patterns"
    return Row("mine_patterns", workload, cost, peer, peer_seconds, least_ratio=20)


def bench_signs_within_a_gap():
    options = {"min_support": 0.005, "max_gap": 499}
    yield _beside_peer("ASL_BU_1.txt", options, 6540, "TIRPClo", _tirpclo)


def bench_signs():
    yield _beside_peer("ASL_BU_1.txt", {"min_support": 0.01}, 6661, "vertTIRP", _verttirp)


def bench_smart_home():
    options = {"min_support": 0.6, "max_gap": 29}
    yield _beside_peer("smarthome.csv", options, 333, "Z-Miner", _zminer)


def _pairs(table):
    events = table[["case", "start", "end"]].assign(type=table["type"].astype("category"))
    pairs = events.merge(events, on="case")
    return pairs[pairs["end_x"] < pairs["start_y"]].groupby(["type_x", "type_y"])["case"].nunique()


def _dense(name):
    table, limits = _intervals(name), {"most_seconds": 15, "most_gb": 2}
    mine, workload = partial(stes.mine_patterns, **DENSE), f"{name}, min_support=0.5, max_size=4"
    patterns, cost = mine(table), measure(partial(mine, table))
    copies = pd.concat(table.assign(case=table["case"].astype(str) + f"/{n}") for n in range(10))
    more = []
    growth = Tenfold(measure(lambda: more.append(mine(copies)["occurrences"])), allowed=1.2)
    assert more[0].equals(10 * patterns["occurrences"])
    cases = f"{table['case'].nunique()} cases of {workload}: {len(patterns):,} patterns"
    baseline = "floor: pandas counts the pairs, in one relation", timed(partial(_pairs, table))
    yield Row("mine_patterns", cases, cost, *baseline, tenfold=growth, **limits)

    counts, mine = [], partial(stes.mine_rules, table, min_confidence=0.8)
    mine(min_support=0.5, max_size=2)
    rules_cost = measure(lambda: counts.append(len(mine(**DENSE))))
    baseline = "floor: mine_patterns", cost.seconds
    yield Row("mine_rules", f"{workload}: {counts[0]:,} rules", rules_cost, *baseline, **limits)


def bench_context():
    yield from _dense("CONTEXT.txt")


def bench_hepatitis():
    yield from _dense("HEPATITIS.txt")
