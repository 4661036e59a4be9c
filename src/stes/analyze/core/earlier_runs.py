"""This module clears an output folder of an earlier run's files, so that it holds one run."""

import json
from collections.abc import Collection, Sequence
from pathlib import Path

from stes.analyze.core.inputs import checksum, is_input
from stes.runtime import listing, warn

_EDITED = "edited-from-earlier-run"


def clear_earlier_run(folder: Path, rewritten: Collection[str], inputs: Sequence[Path]) -> None:
    """Delete the files of the last run in `folder` that this run neither writes again nor reads.

    `run.json` lists them. One that lacks the checksum recorded there may hold the user's work, so
    it moves to a subfolder instead.
    """
    try:
        earlier = json.loads((folder / "run.json").read_bytes())
        names = set(earlier["outputs"]) if "version" in earlier and "command" in earlier else set()
        recorded = dict(earlier.get("output_checksums", {}))
    except (OSError, ValueError, LookupError, TypeError):
        return
    edited = []
    for path in sorted(folder.iterdir()):
        if path.name in names - set(rewritten) and path.is_file() and not is_input(path, inputs):
            if checksum(path) == recorded.get(path.name):
                path.unlink()
            else:
                edited.append(path)
    for path in edited:
        kept = path.parent / _EDITED / path.name
        kept.parent.mkdir(exist_ok=True)
        while kept.exists():
            kept = kept.with_stem(f"{kept.stem}+")
        path.rename(kept)
    if edited:
        moved = listing([path.name for path in edited])
        warn(f"Moved to the subfolder {_EDITED}, since this run did not write them: {moved}.")
