"""Groups of options that several commands share, each declared once as a dataclass."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from typing import Any

import typer


def option(panel: str | None, metavar: str | None, text: str, *names: str, **more: Any) -> Any:
    """An option under a heading of the help. A flag has no `metavar`."""
    return typer.Option(*names, metavar=metavar or "", help=text, rich_help_panel=panel, **more)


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
    def flat(**given: Any) -> None:
        grouped = {
            name: group(**{key: given[key] for key in _fields(group)})
            for name, group in groups.items()
        }
        command(**{name: (given | grouped)[name] for name in declared})

    flat.__annotations__ = {name: option.annotation for name, option in options.items()}
    flat.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
        [option.replace(kind=option.KEYWORD_ONLY) for option in options.values()]
    )
    return flat


def _is_group(parameter: inspect.Parameter) -> bool:
    return dataclasses.is_dataclass(parameter.annotation)


def _fields(group: type) -> dict[str, inspect.Parameter]:
    return dict(inspect.signature(group).parameters)
