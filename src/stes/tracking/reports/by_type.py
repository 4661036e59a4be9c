"""Options of `track` that may have a different value for each event type."""

from collections.abc import Mapping
from typing import Any, TypeAlias, TypeVar

import numpy as np

from stes.model import type_codes
from stes.model.table import Located
from stes.model.time import Duration
from stes.runtime import Floats, InputError

Value = TypeVar("Value")
ByType: TypeAlias = Value | Mapping[str | None, Value] | None
"""One value for all event types, or a mapping by type in which the key None is the default."""


def by_type(option: str, value: Any, rows: Located, default: Any = None) -> list[Any]:
    """Return an option's value for each event type, matching type names in any letter case."""
    if not isinstance(value, Mapping):
        return [value] * len(rows.type_names)
    named = [name for name in value if name is not None]
    keys = dict(zip(type_codes(f"`{option}=`", named, rows.type_names), named, strict=True))
    return [value.get(keys.get(code), default) for code in range(len(rows.type_names))]


def durations(option: str, value: ByType[Duration], rows: Located) -> Floats:
    """Return a duration option for each event type, in the clock's ticks, or NaN where unset."""
    items = by_type(option, value, rows)
    ticks = [np.nan if item is None else rows.clock.duration(option, item) for item in items]
    if np.inf in ticks:
        raise InputError(f"`{option}=` must be finite.")
    return np.array(ticks)
