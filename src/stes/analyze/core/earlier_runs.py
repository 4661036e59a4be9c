"""Clearing an output folder of an earlier run's files, so that it never holds two runs."""

import json
from collections.abc import Collection, Sequence
from pathlib import Path

from stes.analyze.core.inputs import is_input
from stes.runtime import listing, warn

_EDITED = "edited-from-earlier-run"


def leftovers(folder: Path, rewritten: Collection[str], inputs: Sequence[Path]) -> dict[Path, bool]:
    """Find the files of the last run in `folder` that this run neither writes again nor reads.

    Each is mapped to whether it was changed after that run. `run.json` is written last, and lists
    the files.
    """
    record = folder / "run.json"
    try:
        earlier = json.loads(record.read_bytes())
        names = set(earlier["outputs"]) if "version" in earlier and "command" in earlier else set()
    except (OSError, ValueError, LookupError, TypeError):
        return {}
    return {
        path: path.stat().st_mtime > record.stat().st_mtime
        for path in sorted(folder.iterdir())
        if path.name in names - set(rewritten) and path.is_file() and not is_input(path, inputs)
    }


def clear(files: dict[Path, bool]) -> None:
    """Delete `leftovers`. One that was edited holds the user's work, so it moves to a subfolder."""
    edited = [path for path, is_edited in files.items() if is_edited]
    for path in files.keys() - edited:
        path.unlink()
    for path in edited:
        kept = path.parent / _EDITED / path.name
        kept.parent.mkdir(exist_ok=True)
        while kept.exists():
            kept = kept.with_stem(f"{kept.stem}+")
        path.rename(kept)
    if edited:
        names = listing([path.name for path in edited])
        warn(f"Moved to the subfolder {_EDITED}, since this run did not write them: {names}.")
