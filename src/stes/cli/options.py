"""This module builds a command's options from the signature of its function in `stes.analyze`."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any, TypeVar

import typer

from stes.analyze.core import declared, flag, for_shell
from stes.runtime import set_memory_budget

Command = TypeVar("Command", bound=Callable[..., None])


def options_of(analysis: Callable[..., Any]) -> Callable[[Command], Command]:
    """Show Typer each option of `analysis` in place of the command's `**options`.

    The whole command runs under the option `memory`, also while it writes its result.
    """

    def decorate(command: Any) -> Any:
        *own, _ = inspect.signature(command).parameters.values()
        _, *options = inspect.signature(analysis).parameters.values()
        parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in own]
        parameters += map(_for_typer, options)

        @functools.wraps(command)
        def within_budget(**arguments: Any) -> None:
            with set_memory_budget(arguments["memory"]):
                command(**arguments)

        within_budget.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        within_budget.__annotations__ = {each.name: each.annotation for each in parameters}
        return within_budget

    return decorate


def _for_typer(parameter: inspect.Parameter) -> inspect.Parameter:
    typed, option = declared(parameter.annotation)
    shown = typer.Option(
        *(option.flags or [flag(parameter.name)]),
        metavar=option.metavar or "",
        help=for_shell(option.text),
        rich_help_panel=option.panel,
        min=option.min,
        max=option.max,
    )
    return parameter.replace(annotation=Annotated[typed, shown])
