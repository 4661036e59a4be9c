"""`stes demo`: every job, on simulated data with planted answers."""

from pathlib import Path

from stes.cli.job import Output, Seed, job
from stes.cli.talk import say


def command(output: Output = Path("stes-demo"), seed: Seed = 0) -> None:
    """Run every job on simulated data with planted answers, under one index page."""
    from stes.cli.steps.demo_index import index_page, run_demos

    with job("demo", [], output, seed=seed) as run:
        outcomes = run_demos(run.folder, seed)
        index_page(outcomes).write(run.folder / "index.html", settings={"seed": seed})
    say(f"Open {output / 'index.html'} in a browser.")
