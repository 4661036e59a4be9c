"""Interval patterns and rules.

Peers are run where the environment has their paths. Each prints its own time for the mining.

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
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import pandas as pd

import stes
from benchmarks.harness import Row, real, timed, timed_command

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


def _flags(options):
    return [
        word for name, value in options.items() for word in (f"--{name}".replace("_", "-"), value)
    ]


def _warm(function, *arguments, **options):
    """The result of a first call, and the time of later ones."""
    result = function(*arguments, **options)
    return result, timed(lambda: function(*arguments, **options), repeats=10, budget=1.0)


def _beside_peer(name, options, expected, peer, run_peer):
    table = _intervals(name)
    patterns, seconds = _warm(stes.mine_patterns, table, **options)
    plain = table[["case", "type", "start", "end"]].dropna().astype({"start": int, "end": int})
    plain["case"] = pd.factorize(plain["case"])[0]
    plain = plain.sort_values(["case", "start", "end", "type"])
    if program := os.environ.get(f"STES_{peer.upper().replace('-', '')}"):
        with tempfile.TemporaryDirectory() as folder:
            count, peer_seconds = run_peer(program, plain, Path(folder), **options)
    else:
        peer, (count, peer_seconds) = "listing in Python", _listing(plain, **options)
    assert len(patterns) == count == expected, (len(patterns), count)
    workload = f"{name} {' '.join(map(str, _flags(options)))}"
    yield Row(
        "mine_patterns", f"{workload}: {count:,}", seconds, peer, peer_seconds, least_ratio=20
    )
    rules, seconds = _warm(stes.mine_rules, table, min_confidence=0.7, **options)
    yield Row("mine_rules", f"{workload}: {len(rules):,}", seconds)
    whole = timed_command("rules", real(f"intervals/{name}"), *_flags(options))
    yield Row("stes rules", workload, whole, most_seconds=5)


def bench_signs_within_a_gap():
    options = {"min_support": 0.005, "max_gap": 499}
    yield from _beside_peer("ASL_BU_1.txt", options, 6540, "TIRPClo", _tirpclo)


def bench_signs():
    yield from _beside_peer("ASL_BU_1.txt", {"min_support": 0.01}, 6661, "vertTIRP", _verttirp)


def bench_smart_home():
    options = {"min_support": 0.6, "max_gap": 29}
    yield from _beside_peer("smarthome.csv", options, 333, "Z-Miner", _zminer)


def _dense(name):
    table, limits = _intervals(name), {"most_seconds": 15, "most_gb": 2}
    patterns, seconds = _warm(stes.mine_patterns, table, **DENSE)
    workload = f"{name}, support 0.5, size 4"
    yield Row("mine_patterns", f"{workload}: {len(patterns):,}", seconds, **limits)
    copies = [table.assign(case=table["case"].astype(str) + f"/{copy}") for copy in range(10)]
    more, tenfold = _warm(stes.mine_patterns, pd.concat(copies), **DENSE)
    assert more["occurrences"].equals(10 * patterns["occurrences"])
    yield Row("mine_patterns", f"{name}, ten times the cases", tenfold, most_seconds=12 * seconds)
    rules, seconds = _warm(stes.mine_rules, table, min_confidence=0.8, **DENSE)
    yield Row("mine_rules", f"{workload}: {len(rules):,}", seconds, **limits)


def bench_context():
    yield from _dense("CONTEXT.txt")


def bench_hepatitis():
    yield from _dense("HEPATITIS.txt")


def bench_first_look():
    motions = real("arff/BasicMotions_TRAIN.arff")
    yield Row(
        "stes rules", "BasicMotions, no option", timed_command("rules", motions), most_seconds=5
    )
    rain = real("stations/northeast_prcp_mm.csv"), "--when", "wet: >= 1", "--when", "heavy: >= 25"
    seconds = timed_command("rules", *rain, "--period", "MS")
    yield Row("stes rules", "53 gauges by month", seconds, most_seconds=5)


def bench_catchments():
    """Each further feature, on 146,000 simulated events in 24,000 months."""
    events = stes.datasets.catchment_events(catchments=2000)
    workload, bounds = f"{events['start'].count():,} simulated events", {"max_gap": "1D"}
    cases, seconds = _warm(stes.cut_cases, events, period="MS")
    yield Row("cut_cases", workload, seconds)
    yield Row("duration_bins", workload, _warm(stes.duration_bins, cases, 3)[1])
    yield Row("gap_bins", workload, _warm(stes.gap_bins, cases, ["2D"])[1])
    patterns, seconds = _warm(stes.mine_patterns, cases, min_support=0.01, closed=True, **bounds)
    yield Row("mine_patterns, closed", workload, seconds)
    rules, seconds = _warm(stes.mine_rules, cases, min_support=0.01, min_confidence=0.7, **bounds)
    yield Row("mine_rules", workload, seconds)
    yield Row("count_patterns", workload, _warm(stes.count_patterns, cases, patterns, **bounds)[1])
    seconds = _warm(stes.find_occurrences, cases, rules.iloc[0], **bounds)[1]
    yield Row("find_occurrences", workload, seconds)
    seconds = _warm(stes.contrast_patterns, cases, label="soil", min_support=0.01, **bounds)[1]
    yield Row("contrast_patterns", workload, seconds)
    yield Row("PatternCounter", workload, _warm(stes.PatternCounter().fit_transform, cases)[1])
    with tempfile.TemporaryDirectory() as folder:
        stes.write_table(events, path := Path(folder, "events.csv"))
        yield Row("stes rules", workload, timed_command("rules", path, "--period", "MS"))
