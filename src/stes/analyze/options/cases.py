"""These options read cases from ARFF, interval benchmarks, event tables or series."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from stes.analyze.core.declaration import files_of, given, listed, option, refuse
from stes.analyze.options.detecting import DetectOptions, is_detected, members_of, read_matrices
from stes.analyze.options.reading import AnyOptions, edges
from stes.runtime import InputError

if TYPE_CHECKING:
    import pandas as pd

    from stes.model.matrix import EventMatrix

_PANEL, _COLUMNS = "ARFF and interval files", "Further columns"
_SERIES_ONLY = (".dly", ".nc", ".zarr")


@dataclass(frozen=True)
class CaseOptions:
    """These are the options of `read_arff` and `read_intervals`."""

    kinds: Annotated[
        list[str] | Mapping[str, str] | None,
        option(
            _PANEL,
            "ATTRIBUTE=KIND",
            "What an attribute holds, where the file leaves it open: sequence, events, set, "
            "string or date; if relational, series in rows or columns. Repeatable.",
        ),
    ] = None
    classes: Annotated[
        Path | None, option(_PANEL, "FILE", "A label on each line, for each case.")
    ] = None

    def read(
        self, data: Any, reading: AnyOptions, detecting: DetectOptions, client: Any
    ) -> "pd.DataFrame | list[EventMatrix]":
        """Return an event table or, from series and detected events, a matrix for each type."""
        from stes.io import holds_intervals, read_intervals, suffix

        files = files_of(data)
        if are_arff(files):
            self._take_only(["kinds", "bins", "encoding", "time"], reading, "ARFF files")
            return self._from_arff(files, reading, detecting)
        detects = given(detecting).keys() - {"bins"}
        is_series = bool(files) and suffix(files[0]) in _SERIES_ONLY
        if detects or is_series or any(map(is_detected, members_of(data))):
            self._take_only([*vars(reading.series), "bins"], reading, "series")
            return read_matrices(data, reading.series, detecting, client)
        if not files or (self.classes is None and not holds_intervals(files[0])):
            self._take_only(vars(reading.events), reading, "event tables")
            return reading.events.read(data)
        self._take_only(["classes", "encoding", "skip_invalid"], reading, "files of intervals")
        if len(files) > 1:
            raise InputError("Give one file of intervals, and its labels with `classes=`.")
        return read_intervals(
            files[0],
            classes=self.classes,
            encoding=reading.encoding or "utf-8-sig",
            skip_invalid=reading.skip_invalid,
        )

    def _take_only(self, taken: Iterable[str], reading: AnyOptions, kind: str) -> None:
        refuse(sorted(given(self, reading).keys() - set(taken)), kind)

    def _from_arff(
        self, files: Sequence[Path], reading: AnyOptions, detecting: DetectOptions
    ) -> "pd.DataFrame":
        import pandas as pd

        from stes.io import arff_events, read_arff
        from stes.model.time import as_number

        if given(detecting).keys() - {"shape", "bins"}:
            raise InputError("The events in ARFF sequences are found by `shape=` alone.")
        kinds = self.kinds or {}
        if not isinstance(kinds, Mapping):
            kinds = dict(text.rpartition("=")[::2] for text in kinds)
        encoding = reading.encoding or "utf-8-sig"
        frames = [read_arff(path, kinds=kinds, encoding=encoding) for path in files]
        typed: dict[str, Any] = {"time": reading.time, "shapes": detecting.shape}
        if reading.bins:
            typed["bins"] = as_number(reading.bins) or reading.bins
        options = {name: value for name, value in typed.items() if value}
        instances = pd.concat(frames, ignore_index=True)
        instances.attrs["sparse"] = any(frame.attrs["sparse"] for frame in frames)
        return arff_events(instances, **options)


@dataclass(frozen=True)
class ColumnOptions:
    """These options make items and states of further columns of an event table."""

    items: Annotated[
        list[str] | Mapping[str, Any] | None,
        option(
            _COLUMNS,
            "LIST",
            "Columns whose values are items, such as age,sex. Numbers are cut at their quartiles, "
            "or as in age=18,65. Repeatable.",
        ),
    ] = None
    measurements: Annotated[
        list[str] | Mapping[str, Any] | None,
        option(
            _COLUMNS,
            "LIST",
            "Columns to make low, normal, high, rising and falling states of. The normal range is "
            "between the quartiles, or as in CRP=0,10. Repeatable.",
        ),
    ] = None

    @property
    def named(self) -> dict[str, Any]:
        """Each option as a mapping from its columns to their edges, which are None if not given."""
        return {name: _with_edges(texts) for name, texts in vars(self).items()}


def _with_edges(texts: list[str] | Mapping[str, Any] | None) -> dict[str, Any]:
    if isinstance(texts, Mapping):
        return dict(texts)
    named: dict[str, Any] = {}
    for name, equals, numbers in (text.partition("=") for text in texts or ()):
        named |= {name.strip(): edges(numbers)} if equals else dict.fromkeys(listed(name) or ())
    return named


def are_arff(files: Sequence[Path]) -> bool:
    """Tell whether there are files, and all of them are ARFF."""
    from stes.io import suffix

    return bool(files) and all(suffix(path) == ".arff" for path in files)
