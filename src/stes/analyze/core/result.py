"""This module defines the results of analyses, and writes them or shows them in a notebook."""

import html
import json
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import stes
from stes.analyze.core.earlier_runs import clear_earlier_run
from stes.analyze.core.inputs import checksum, keep_inputs
from stes.analyze.core.shell import for_shell
from stes.runtime import InputError, PathLike, atomic, staged

if TYPE_CHECKING:
    import pandas as pd

    from stes.model.matrix import EventMatrix
    from stes.report import Page

_DEPENDENCIES = "numpy scipy pandas xarray numba pyarrow shapely geopandas scikit-learn dask"


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Result:
    """This holds the outcome of an analysis in `stes.analyze`. In a notebook it shows its report.

    Attributes
    ----------
    summary
        The finding, as the command prints it.
    tables
        DataFrames, keyed by the stem of the file that `write` makes of each.
    notes
        What was left out, repaired or assumed. Each was also raised as a `StesWarning`.
    settings
        The value of every option, with the defaults that were settled from the data.
    """

    name: str
    summary: str
    tables: dict[str, "pd.DataFrame"]
    notes: list[str]
    settings: dict[str, Any]
    inputs: Sequence[Path]
    checksums: dict[str, str]
    arguments: Sequence[str] | None
    page: "Page"
    writers: Mapping[str, Callable[[Path], object]]

    def write(self, folder: PathLike) -> list[str]:
        """Write the tables, `report.html` and `run.json`. They appear together, or not at all.

        `run.json` records the command line, the settings, the checksums of inputs and outputs, and
        the versions of stes and its main dependencies. Files that an earlier run wrote to the
        folder, and this one does not, are removed.

        Parameters
        ----------
        folder
            The folder to write to, which is made if need be.

        Returns
        -------
        The names of the files that were written.
        """
        target = check_folder(Path(folder))
        names = sorted([*self.writers, "report.html"])
        for name in (*names, "run.json"):
            keep_inputs(target / name, self.inputs)
        with staged(target) as scratch:
            for name, write in self.writers.items():
                with atomic(scratch / name) as path:
                    write(path)
            _write_text(scratch / "report.html", self._report(for_shell))
            record = self._record(target, {name: checksum(scratch / name) for name in names})
            text = json.dumps(record, indent=2, default=str, ensure_ascii=False)
            _write_text(scratch / "run.json", text + "\n")
            clear_earlier_run(target, names, self.inputs)
        return [*names, "run.json"]

    def _record(self, folder: Path, outputs: dict[str, str]) -> dict[str, Any]:
        from importlib.metadata import version
        from platform import python_version

        words = self.arguments and ["stes", self.name, *self.arguments, "-o", str(folder)]
        return {
            "version": stes.__version__,
            "command": self.name,
            "command_line": shlex.join(words) if words else None,
            "inputs": [str(path) for path in self.inputs],
            "checksums": self.checksums,
            "settings": self.settings,
            "outputs": list(outputs),
            "output_checksums": outputs,
            "notes": [for_shell(note) for note in self.notes],
            "dependencies": {"python": python_version()}
            | {name: version(name) for name in _DEPENDENCIES.split()},
        }

    def _report(self, respell: Callable[[str], str], *, links: bool = True) -> str:
        # A report is sent to others, so it does not name the scheduler.
        shown = {name: value for name, value in self.settings.items() if name != "scheduler"}
        return self.page.html(
            inputs=self.inputs, notes=self.notes, settings=shown, respell=respell, links=links
        )

    def _repr_html_(self) -> str:
        # A frame keeps the report's style apart from the notebook's.
        report = html.escape(self._report(str, links=False))
        size = "width: 100%; height: 80vh; min-height: 40rem; border: 0"
        return f'<iframe title="Report" style="{size}" srcdoc="{report}"></iframe>'

    def __repr__(self) -> str:
        return f"{self.summary}\nTables: {', '.join(self.tables)}"


def _write_text(path: Path, text: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, "utf-8", "replace")


def check_folder(folder: Path) -> Path:
    """Refuse an output folder that is in fact a file."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, but the output must be a folder.")
    return folder


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class EventsResult:
    """This holds the events that `stes.analyze.detect` or `stes.analyze.track` found.

    Attributes
    ----------
    summary
        How many events were found, as the command prints it.
    notes
        What was left out, repaired or assumed.
    events
        An `EventMatrix` for each type of event in series, and otherwise an event table.
    """

    summary: str
    notes: list[str]
    events: "pd.DataFrame | list[EventMatrix]"
    inputs: Sequence[Path]

    @property
    def table(self) -> "pd.DataFrame":
        """This is one event table of all the events."""
        import pandas as pd

        if not isinstance(self.events, list):
            return self.events
        return pd.concat([matrix.to_table() for matrix in self.events], ignore_index=True)

    def write(self, path: PathLike) -> None:
        """Write the events to one file, whole or not at all.

        Parameters
        ----------
        path
            A table in a format that `stes.write_table` knows or, for the events of series, a name
            ending in .nc, which keeps them as matrices.
        """
        from stes.io import write_table
        from stes.model.matrix import save_matrices

        keep_inputs(Path(path), self.inputs)
        if Path(path).suffix.lower() != ".nc":
            write_table(self.table, path)
        elif isinstance(self.events, list):
            save_matrices(self.events, path)
        else:
            raise InputError("Only the events of series can be saved as .nc. Write a table.")

    def __repr__(self) -> str:
        return self.summary
