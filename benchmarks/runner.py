"""Runs each benchmark in a process and a scratch folder of its own, so that it can fail alone."""

import ast
import importlib
import multiprocessing
import os
import sys
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path

import stes
from benchmarks import table
from benchmarks.harness import Failure, Skipped

SOME_ROWS_FAILED = 3


def cases() -> Iterator[tuple[str, str]]:
    """Each module and function, found without an import that might fail."""
    for path in sorted(Path(__file__).parent.glob("*/bench_*.py")):
        for node in ast.parse(path.read_text()).body:
            if isinstance(node, ast.FunctionDef) and node.name.startswith("bench_"):
                yield f"{path.parent.name}.{path.stem}", node.name


def print_rows(module: str, case: str, scratch: str) -> None:
    warnings.simplefilter("ignore", stes.StesWarning)
    os.chdir(scratch)
    failed = False
    try:
        for row in getattr(importlib.import_module(f"benchmarks.{module}"), case)():
            print(table.line(row), flush=True)
            failed |= isinstance(row, Failure)
    except Skipped as reason:
        print(f"skipped {module}.{case}: {reason}", file=sys.stderr)
    sys.exit(SOME_ROWS_FAILED if failed else 0)


def succeeds(module: str, case: str) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        spawn = multiprocessing.get_context("spawn")
        process = spawn.Process(target=print_rows, args=(module, case, scratch))
        process.start()
        process.join()
    if process.exitcode not in (0, SOME_ROWS_FAILED):
        print(table.line(Failure(f"{module}.{case}")), flush=True)
    return process.exitcode == 0


def main(wanted: list[str]) -> None:
    chosen = [case for case in cases() if any(word in ".".join(case) for word in wanted or [""])]
    if not chosen:
        sys.exit(f"No benchmark's name contains {' or '.join(wanted)}.")
    print(table.header(), flush=True)
    failed = [".".join(case) for case in chosen if not succeeds(*case)]
    print(table.LEGEND)
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}")
