"""This module gathers the summary, tables and notes of a running analysis into a `Result`."""

import dataclasses
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stes.analyze.core.declaration import files_of
from stes.analyze.core.execution import connected
from stes.analyze.core.inputs import checksums
from stes.analyze.core.notes import collecting_notes
from stes.analyze.core.result import EventsResult, Result
from stes.analyze.core.shell import typed_options

if TYPE_CHECKING:
    import pandas as pd

    from stes.model.matrix import EventMatrix
    from stes.report import Page

log = logging.getLogger("stes")


@dataclasses.dataclass(frozen=True, kw_only=True)
class Run:
    """A run holds what the steps of an analysis share. They hand it all that they find."""

    name: str
    inputs: list[Path]
    """These are the data files, and any that an option names."""
    arguments: list[str] | None
    """These arguments make the command repeat the analysis. They are None if objects were given."""
    settings: dict[str, Any]
    """This holds every option's value. A step adds the defaults that it settles from the data."""
    client: Any
    notes: list[str]
    lines: list[str] = dataclasses.field(default_factory=list)
    tables: dict[str, "pd.DataFrame"] = dataclasses.field(default_factory=dict)
    writers: dict[str, Callable[[Path], object]] = dataclasses.field(default_factory=dict)

    @property
    def seed(self) -> int:
        """All random steps start from this seed."""
        return int(self.settings["seed"])

    def say(self, line: str) -> None:
        """Add a line to the summary. It also goes to the log, which the command prints at once."""
        self.lines.append(line)
        log.info("%s", line)

    def table(self, file: str, frame: "pd.DataFrame", *, index: bool = False) -> None:
        """Add a table, and the name of its file. With `index`, the row labels are written too."""
        from stes.io import write_table

        self.tables[Path(file).stem] = frame
        self.file(file, lambda path: write_table(frame, path, index=index))

    def file(self, name: str, write: Callable[[Path], object]) -> None:
        """Add an output file, as the function that will write it to a given path."""
        self.writers[name] = write

    def result(self, page: "Page") -> Result:
        """Finish the analysis with its report."""
        return Result(
            name=self.name,
            summary="\n".join(self.lines),
            tables=self.tables,
            notes=self.notes,
            settings=self.settings,
            inputs=self.inputs,
            checksums=checksums(self.inputs),
            arguments=self.arguments,
            page=page,
            writers=self.writers,
        )

    def events_result(self, events: "pd.DataFrame | list[EventMatrix]") -> EventsResult:
        """Finish an analysis whose outcome is events, and which has no report."""
        summary = "\n".join(self.lines)
        return EventsResult(summary=summary, notes=self.notes, events=events, inputs=self.inputs)


@contextmanager
def running(name: str, data: Any, *groups: Any) -> Iterator[Run]:
    """Begin the analysis `name` of some data, with its option groups and its cluster if any."""
    settings = {option: value for group in groups for option, value in vars(group).items()}
    client = settings.pop("client", None)
    files, words = files_of(data), typed_options(*groups)
    with collecting_notes() as notes, connected(client) as connection:
        yield Run(
            name=name,
            inputs=[*files, *(value for value in settings.values() if isinstance(value, Path))],
            arguments=[*map(str, files), *words] if files and words is not None else None,
            settings={option: _recorded(value) for option, value in settings.items()}
            | {"scheduler": client if isinstance(client, str) else None},
            client=connection,
            notes=notes,
        )


def _recorded(value: Any) -> Any:
    """Return an option's value for the record: as it is if plain, and else its class's name."""
    if isinstance(value, dict):
        return {str(key): _recorded(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_recorded(item) for item in value]
    is_data = len(getattr(value, "shape", ())) > 0
    return f"<{type(value).__name__}>" if is_data or callable(value) else value
