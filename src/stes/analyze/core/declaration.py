"""This module lets an option be declared once, for both the Python function and the command.

An option is a field of a frozen dataclass, annotated with `option(...)`. The dataclass is an option
group, which several analyses may share. An analysis is written to take its groups, and
`spelled_out` turns it into the public function, which takes each field as a keyword argument and
documents it. The command builds its own options from that function's signature.
"""

import dataclasses
import functools
import inspect
import os
import textwrap
import typing
from collections.abc import Callable, Collection, Mapping
from numbers import Real
from pathlib import Path
from types import NoneType
from typing import Annotated, Any, TypeVar

from stes.runtime import InputError, listing, set_memory_budget

Returned = TypeVar("Returned")


@dataclasses.dataclass(frozen=True)
class Option:
    """This declares what an option means, and how the command's help shows it."""

    panel: str | None
    """The option stands under this heading in the help."""
    metavar: str | None
    """This word stands for the value in the help. It is None for an option that is on or off."""
    text: str
    min: float | None = None
    max: float | None = None
    flags: tuple[str, ...] = ()
    """These are its spellings on the command line, where they do not follow from its name."""
    is_limit: bool = False
    """If true, 0 stands for None, which means no limit and cannot be typed."""


def option(panel: str | None, metavar: str | None, text: str, **more: Any) -> Option:
    """Declare an option, inside `Annotated`. `more` gives further fields of `Option`."""
    return Option(panel, metavar, text, **more)


def limit(panel: str, text: str) -> Option:
    """Declare an upper limit on a count, which 0 or None lifts."""
    return Option(panel, "N", f"{text}; 0 for no limit.", min=0, is_limit=True)


def declared(annotation: Any) -> tuple[Any, Option]:
    """Return the type that the command parses for an option, and the option's declaration.

    Python may take more types than can be typed. Of those in a union, the command takes a list if
    there is one, as an option that may be repeated, and else a path, text, or the first.
    """
    python_type, declaration = typing.get_args(annotation)
    is_union = typing.get_origin(python_type) not in (None, list)
    members = typing.get_args(python_type) if is_union else (python_type,)
    lists = [member for member in members if typing.get_origin(member) is list]
    typed = next(iter([*lists, *(kind for kind in (Path, str) if kind in members), *members]))
    return (typed | None if NoneType in members else typed), declaration


@dataclasses.dataclass(frozen=True)
class _Budget:
    """Every analysis takes this option, without declaring it."""

    memory: Annotated[
        str | float | None,
        option(
            None,
            "SIZE",
            "The most memory to hold, such as 2GB. A job that would need more is refused. By "
            "default STES_MEMORY, or 75% of what the machine, container or batch job allows.",
        ),
    ] = None


def spelled_out(analysis: Callable[..., Returned]) -> Callable[..., Returned]:
    """Turn a function of data and option groups into one of data and keyword options.

    Fields of one name in several groups are one option, which the first group declares. The
    options are added to the end of the docstring's Parameters. The last is `memory`, the budget
    under which the function runs.
    """
    signature = inspect.signature(analysis)
    data, *grouped = signature.parameters.values()
    groups = [parameter.annotation for parameter in grouped]
    options: dict[str, inspect.Parameter] = {}
    for group in (*groups, _Budget):
        for name, field in inspect.signature(group).parameters.items():
            options.setdefault(name, field.replace(kind=field.KEYWORD_ONLY))
    public = signature.replace(parameters=[data, *options.values()])

    @functools.wraps(analysis)
    def function(*arguments: Any, **keywords: Any) -> Returned:
        bound = public.bind(*arguments, **keywords)
        bound.apply_defaults()
        values = {name: _accepted(options[name], bound.arguments[name]) for name in options}
        filled = (
            group(**{field.name: values[field.name] for field in dataclasses.fields(group)})
            for group in groups
        )
        with set_memory_budget(values["memory"]):
            return analysis(_paths_or_object(bound.arguments[data.name]), *filled)

    function.__signature__ = public  # type: ignore[attr-defined]
    function.__doc__ = inspect.cleandoc(analysis.__doc__ or "").replace(
        "\n\nReturns\n", "".join(map(_documented, options.values())) + "\n\nReturns\n"
    )
    return function


def _paths_or_object(data: Any) -> Any:
    """Return one or several file names as a list of paths, and anything else as it is."""
    named = [data] if isinstance(data, str | os.PathLike) else data
    if isinstance(named, list | tuple) and all(isinstance(n, str | os.PathLike) for n in named):
        return [Path(name) for name in named]
    return data


def files_of(data: Any) -> list[Path]:
    """Return the files that an analysis was given, which are none where it was given an object."""
    return [path for path in data if isinstance(path, Path)] if isinstance(data, list) else []


def _accepted(parameter: inspect.Parameter, value: Any) -> Any:
    """Check an option's value against its bounds, and give it the form that the command would."""
    typed, declaration = declared(parameter.annotation)
    kind = typing.get_args(typed)[0] if NoneType in typing.get_args(typed) else typed
    if value is None:
        return None
    if typing.get_origin(kind) is list and not isinstance(value, Mapping):
        return list(value) if isinstance(value, list | tuple | set) else [value]
    if kind is Path and isinstance(value, str | os.PathLike):
        return Path(value)
    if isinstance(value, str) and value == str(parameter.default) != "None":
        return parameter.default
    _check_bounds(parameter.name, value, declaration)
    if kind is float and isinstance(value, int):
        return float(value)
    return value or None if declaration.is_limit else value


def _check_bounds(name: str, value: Any, declaration: Option) -> None:
    least, most = declaration.min, declaration.max
    if least is None:
        return
    if not (isinstance(value, Real) and least <= float(value) <= (most or float("inf"))):
        span = f"of at least {least}" if most is None else f"from {least} to {most}"
        raise InputError(f"`{name}=` must be a number {span}, not {value!r}.")


def _documented(parameter: inspect.Parameter) -> str:
    text = declared(parameter.annotation)[1].text
    wrapped = textwrap.fill(text, 96, initial_indent="    ", subsequent_indent="    ")
    return f"\n{parameter.name}\n{wrapped}"


def given(*groups: Any) -> dict[str, Any]:
    """Return the options of some groups that the user set to something other than the default."""
    return {
        field.name: value
        for group in groups
        for field in dataclasses.fields(group)
        if not _is_default(value := getattr(group, field.name), field.default)
    }


def _is_default(value: Any, default: Any) -> bool:
    return value is default or (isinstance(value, str | Real) and value == default)


def refuse(options: Collection[str], subject: str) -> None:
    """Raise `InputError` for options that have no effect on `subject`, as they would mislead."""
    if options:
        names = listing([f"`{name}=`" for name in options])
        raise InputError(f"{names} cannot be used with {subject}.")


def listed(*values: Any) -> list[Any] | None:
    """Split texts at their commas into one list, or return None where that is empty.

    >>> listed("-9999, M", "not read", 99)
    ['-9999', 'M', 'not read', 99]
    """
    items = [
        item
        for value in values
        for item in (map(str.strip, value.split(",")) if isinstance(value, str) else [value])
    ]
    return [item for item in items if item != ""] or None
