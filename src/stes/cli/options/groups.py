"""Groups of options that several commands share, each declared once as a dataclass."""

import dataclasses
import functools
import inspect
from collections.abc import Callable, Collection
from typing import Any

import typer

from stes.cli.talk import flag
from stes.runtime import InputError, listing


def option(panel: str | None, metavar: str | None, text: str, *names: str, **more: Any) -> Any:
    """An option under a heading of the help. A flag has no `metavar`."""
    return typer.Option(*names, metavar=metavar or "", help=text, rich_help_panel=panel, **more)


def limit(panel: str, text: str) -> Any:
    """A `max_*` option, on which 0 stands for None."""
    return option(panel, "N", f"{text}; 0 for no limit.", min=0, callback=lambda most: most or None)


def given(*groups: Any) -> dict[str, Any]:
    """The options that the user set to something else than their default."""
    return {
        field.name: getattr(group, field.name)
        for group in groups
        for field in dataclasses.fields(group)
        if getattr(group, field.name) != field.default
    }


def refuse(options: Collection[str], subject: str) -> None:
    """Stop at options that would have no effect: an unheeded one gives a wrong result."""
    if options:
        raise InputError(f"{listing([*map(flag, options)])} cannot be used with {subject}.")


def listed(*texts: str) -> list[str] | None:
    """The items of lists with commas, or None where there is no list.

    >>> listed("-9999, M", "not read")
    ['-9999', 'M', 'not read']
    """
    return [item.strip() for text in texts for item in text.split(",") if item.strip()] or None


def flatten(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer each field of a dataclass parameter as an option, and regroup them on the call.

    Fields of one name in several groups are one option, which the first group describes.
    """
    declared = inspect.signature(command).parameters
    groups = {name: each.annotation for name, each in declared.items() if _is_group(each)}
    options: dict[str, inspect.Parameter] = {}
    for name, parameter in declared.items():
        parts = _fields(groups[name]) if name in groups else {name: parameter}
        options |= {key: part for key, part in parts.items() if key not in options}

    @functools.wraps(command)
    def flat(**typed: Any) -> None:
        grouped = {
            name: group(**{key: typed[key] for key in _fields(group)})
            for name, group in groups.items()
        }
        command(**{name: (typed | grouped)[name] for name in declared})

    flat.__annotations__ = {name: option.annotation for name, option in options.items()}
    flat.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
        [option.replace(kind=option.KEYWORD_ONLY) for option in options.values()]
    )
    return flat


def _is_group(parameter: inspect.Parameter) -> bool:
    return dataclasses.is_dataclass(parameter.annotation)


def _fields(group: type) -> dict[str, inspect.Parameter]:
    return dict(inspect.signature(group).parameters)
