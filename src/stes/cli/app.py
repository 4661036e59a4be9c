"""The `stes` command: finds the commands, and turns a user's mistake into a short message."""

import gc
import importlib
import os
import pkgutil
import sys
from typing import Annotated

import typer

import stes
from stes.cli import commands
from stes.cli.talk import say, talking
from stes.runtime import InputError


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"stes {stes.__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool,
        typer.Option(
            "--version", metavar="", callback=_print_version, help="Show the version and exit."
        ),
    ] = False,
) -> None:
    """Find events in observations, tell which places behave alike, and mine what follows what.

    New here? Run "stes demo", or "stes inspect FILE" on a file of your own.
    """


def build(only: str | None = None) -> typer.Typer:
    """The application, with every command or, where `only` names one, with just that."""
    app = typer.Typer(
        callback=_root,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    for name in [only] if only in names else names:
        app.command(name)(importlib.import_module(f"{commands.__name__}.{name}").command)
    return app


def script() -> None:
    """`main`, as a process of its own, which need not spend a third of a small job collecting."""
    gc.set_threshold(200_000, 20, 100)
    try:
        main()
    finally:
        gc.freeze()


def main(arguments: list[str] | None = None) -> None:
    """Run a command, and exit with 0, with 2 after a user's mistake, or with 130 after Ctrl-C."""
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        with talking():
            build(next(iter(arguments), None))(arguments, prog_name="stes")
    except InputError as error:
        say(f"error: {error}")
        sys.exit(2)
    except OSError as error:
        say(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
        sys.exit(2)
    except SystemExit as ending:
        if ending.code == 130:
            # A normal exit would wait for the kernels that are still running.
            say("Interrupted.")
            os._exit(130)
        raise
