"""Define the entries of `providers.toml`, which say how each provider's tables are read."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Literal


@dataclass(frozen=True)
class Storage:
    """This says how a provider stores one variable."""

    unit: str = ""
    per: float = 1
    """This many stored steps make one unit, such as 10 for tenths."""
    missing: Sequence[float] = ()
    trace: float | None = None
    """This code stands for an amount above 0 and below half a stored step."""


@dataclass(frozen=True, kw_only=True)
class Provider:
    """This describes one provider's table format. The default describes any other table.

    A *key* is a column's name in lower case, without spaces or punctuation. All patterns are
    regular expressions.
    """

    name: str = ""
    document: str = ""
    """This is the provider's description of the format."""
    kind: Literal["series", "events"] | None = None
    signature: Sequence[str] = ()
    """A table has this format if each of these patterns matches one of its keys."""
    shows: Mapping[str, str] = field(default_factory=dict)
    """If given, a column whose key matches one of these must also have a cell with its pattern."""
    header: Sequence[str] = ()
    """These name the columns of a file with no header, whose first row matches `first_row`."""
    first_row: str = ""
    roles: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Each role takes the first of its columns that the table has. With none it stays unfilled."""
    layout: str | None = None
    split_by: Sequence[str] = ()
    """These columns tell variables apart, besides the one that names the parameter."""
    rename: Mapping[str, str] = field(default_factory=dict)
    recode: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    ignore: str = ""
    """Columns whose keys match this pattern are not variables."""
    leave_out: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """This maps a description of unwanted rows to a pattern of keys and one of their cells."""
    flags: Mapping[str, str] = field(default_factory=dict)
    """This maps flag columns, with {} for a variable's name, to the flags that void a value."""
    variables: Mapping[str, Storage] = field(default_factory=dict)
    """This maps patterns of variables' names to how they are stored."""
    missing: Sequence[str] = ()
    zone: str | None = None
    legend: str = ""
    """This matches the lines above the header that give a variable's `name`, `step` and `unit`."""
    sites: str = ""
    """This matches the lines above the header that give a `site` its name or position."""
    step: str = ""
    """This names the function in `steps` that does what the other fields cannot say."""

    def storage(self, variable: str) -> Storage | None:
        """Return how a variable is stored, or None if the provider does not say."""
        known = self.variables.items()
        return next((how for form, how in known if re.fullmatch(f"(?i){form}", variable)), None)


@cache
def providers() -> dict[str, Provider]:
    """Return the entries by their labels, in the order in which they are tried.

    An entry with `like` takes the fields that it does not state from an earlier one.
    """
    entries = tomllib.loads((files(__package__) / "providers.toml").read_text("utf-8"))
    found: dict[str, Provider] = {}
    for label, entry in entries.items():
        if "variables" in entry:
            entry["variables"] = {form: Storage(**how) for form, how in entry["variables"].items()}
        inherited = vars(found[entry.pop("like")]) if "like" in entry else {}
        found[label] = Provider(**inherited | entry)
    return found
