"""Starting and stopping: help, the demo's first and later runs, and Ctrl-C."""

import os
import shlex
import signal
import subprocess
import sys
import tempfile
import time

import numpy as np
import pandas as pd

import stes
from benchmarks.harness import Row, timed, timed_command

STES = [sys.executable, "-m", "stes"]


def bench_help():
    yield Row("stes --help", "", timed_command("--help", output=None), most_seconds=0.5)


def bench_demo():
    with tempfile.TemporaryDirectory() as folder:
        fresh = os.environ | {"NUMBA_CACHE_DIR": f"{folder}/cache"}

        def demo():
            subprocess.run(
                [*STES, "demo", "-o", folder], env=fresh, check=True, capture_output=True
            )

        yield Row("stes demo", "first run, compiling", timed(demo, repeats=1), most_seconds=90)
        yield Row("stes demo", "later runs", timed(demo, repeats=1))


def bench_interrupt():
    rng = np.random.default_rng(0)
    x, y, start = rng.uniform(0, 100, (3, 50_000))
    events = {"type": rng.choice(list("ABCD"), len(x)), "x": x, "y": y, "start": start}
    near = "--distance 2 --within 2"
    jobs = [
        'compare rain.csv --when ">= 10" --significance --surrogates 9999999',
        f"sequences events.csv {near} --top 20 --surrogates 9999",
        f"graphs events.csv {near} --top 20 --worlds 300 --columns position_error=error",
    ]
    with tempfile.TemporaryDirectory() as folder:
        pd.DataFrame(events).assign(error=0.5).to_csv(f"{folder}/events.csv", index=False)
        stes.datasets.gauge_network()["rain"].T.to_pandas().to_csv(f"{folder}/rain.csv")
        for job in jobs:
            yield Row("Ctrl-C", f"stes {job.split()[0]}", time_to_stop(job, folder), most_seconds=2)


def time_to_stop(job, folder):
    command = subprocess.Popen([*STES, *shlex.split(job)], cwd=folder, stderr=subprocess.DEVNULL)
    time.sleep(6)
    command.send_signal(signal.SIGINT)
    seconds = timed(command.wait, repeats=1)
    assert command.returncode == 130, job
    return seconds
