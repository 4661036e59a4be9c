"""What every job shares: its output folder, its notes, `run.json`, and its cluster."""

import dataclasses
import json
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import stes
from stes.cli.talk import for_shell, say
from stes.runtime import InputError, StesWarning, staged

if TYPE_CHECKING:
    from stes.report.page import Page

Output = Annotated[
    Path, typer.Option("-o", "--output", metavar="DIR", help="The folder to write to.")
]
Seed = Annotated[int, typer.Option(min=0, metavar="N", help="The seed of everything random.")]
Scheduler = Annotated[
    str | None,
    typer.Option(
        metavar="ADDRESS", help="Run on this Dask scheduler, not on this machine's cores."
    ),
]


@dataclasses.dataclass(frozen=True)
class Job:
    """A job under way."""

    inputs: Sequence[Path]
    folder: Path
    """Where to write. The files move to the output folder when the job has succeeded."""
    notes: list[str]
    """What has been left out, repaired or assumed so far, for the report."""
    client: Any
    settings: dict[str, Any]
    """What goes into `run.json`. A job adds the defaults that it settles as it runs."""

    def report(self, page: "Page") -> None:
        """Write the job's report. It is sent to others, so it does not name the scheduler."""
        shown = {name: value for name, value in self.settings.items() if name != "scheduler"}
        path = self.folder / "report.html"
        page.write(path, inputs=self.inputs, notes=self.notes, settings=shown)


@contextmanager
def job(
    name: str, files: Sequence[Path], output: Path, *groups: Any, **options: Any
) -> Iterator[Job]:
    """Run a job whose files appear together under `output`, or not at all.

    The `groups` of options, and the other `options`, go into `run.json`. Those that name a file are
    inputs too, and `scheduler` is connected.
    """
    settings = _settings(*groups) | options
    inputs = [*files, *_files_among(settings)]
    if output.exists() and not output.is_dir():
        raise InputError(f"{output} is a file, but -o must name a folder.")
    earlier_outputs = _outputs(output)
    with (
        noting() as notes,
        connected(settings.get("scheduler")) as client,
        staged(output) as folder,
    ):
        yield Job(inputs, folder, notes, client, settings)
        written = sorted(path.name for path in folder.iterdir())
        record = {
            "version": stes.__version__,
            "command": name,
            "inputs": [str(path) for path in inputs],
            "settings": settings,
            "outputs": written,
            "notes": notes,
        }
        text = json.dumps(record, indent=2, default=str, ensure_ascii=False)
        (folder / "run.json").write_text(text + "\n", encoding="utf-8")
        for file in (*written, "run.json"):
            keep_inputs(output / file, inputs)
    say(f"Wrote {', '.join(written)} and run.json in {output}")
    if earlier := sorted(earlier_outputs - set(written)):
        say(f"note: {', '.join(earlier)} in {output} came from an earlier run, not from this one.")


def _outputs(folder: Path) -> set[str]:
    """The files that the last run wrote there, and that are still there."""
    try:
        names = json.loads((folder / "run.json").read_bytes())["outputs"]
        return {name for name in names if (folder / name).exists()}
    except (OSError, ValueError, LookupError, TypeError):
        return set()


def keep_inputs(output: Path, files: Sequence[Path], *groups: Any) -> None:
    """Refuse to write over one of the `files`, which may be folders or patterns, or an option's."""
    from stes.io import matches

    if not output.is_file():
        return
    for given in (*files, *_files_among(_settings(*groups))):
        for path in matches(given):
            if any(map(output.samefile, filter(Path.exists, _with_contents(path)))):
                raise InputError(f"Writing {output} would replace an input. Give another -o.")


def _with_contents(path: Path) -> Iterable[Path]:
    return path.iterdir() if path.is_dir() else [path]


def _settings(*groups: Any) -> dict[str, Any]:
    return {name: value for group in groups for name, value in vars(group).items()}


def _files_among(settings: dict[str, Any]) -> list[Path]:
    return [value for value in settings.values() if isinstance(value, Path)]


@contextmanager
def noting() -> Iterator[list[str]]:
    """Say each of stes's warnings once, as a note, and collect them."""
    notes: list[str] = []
    with warnings.catch_warnings():
        show_other = warnings.showwarning

        def show(message: Warning | str, category: type[Warning], *where: Any, **more: Any) -> None:
            if not issubclass(category, StesWarning):
                show_other(message, category, *where, **more)
            elif (note := for_shell(str(message))) not in notes:
                notes.append(note)
                say(f"note: {note}")

        warnings.simplefilter("always", StesWarning)
        warnings.showwarning = show
        yield notes


@contextmanager
def connected(scheduler: str | None) -> Iterator[Any]:
    """A Dask client for `--scheduler`, or None without it."""
    if scheduler is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError('--scheduler needs Dask: install the extra "stes[cluster]".') from None
    try:
        client = Client(scheduler, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {scheduler}: {error}") from None
    with client:
        yield client
