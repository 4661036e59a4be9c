"""These options say where an analysis runs, and how its random numbers are seeded."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated, Any

from stes.analyze.core.declaration import option
from stes.runtime import InputError

_PATIENCE_SECONDS = 20
"""A scheduler that is given by its address must have a worker within this time."""


@dataclass(frozen=True)
class Execution:
    """Every analysis that can run on a cluster takes this option."""

    client: Annotated[
        str | Any | None,
        option(
            None,
            "ADDRESS",
            "Run on the Dask cluster with this scheduler, not on this machine's cores. Python also "
            "takes a Client.",
            flags=("--scheduler",),
        ),
    ] = None


@dataclass(frozen=True)
class SeededExecution(Execution):
    """Every analysis that also draws random numbers takes these options."""

    seed: Annotated[int, option(None, "N", "The seed of everything random.", min=0)] = 0


@contextmanager
def connected(client: str | Any | None) -> Iterator[Any]:
    """Yield a Dask client for a scheduler's address. A client, or None, is yielded as it is."""
    if not isinstance(client, str):
        yield client
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError('A cluster needs Dask: install the extra "stes[cluster]".') from None
    try:
        connection = Client(client, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {client}: {error}") from None
    with connection:
        if not connection.nthreads():
            _await_worker(connection, client)
        yield connection


def _await_worker(connection: Any, address: str) -> None:
    message = f"The Dask scheduler at {address} has no workers."
    logging.getLogger("stes").warning("%s Waiting %s s for one.", message, _PATIENCE_SECONDS)
    try:
        connection.wait_for_workers(1, timeout=_PATIENCE_SECONDS)
    except TimeoutError:
        raise InputError(f"{message} Start one with: dask worker {address}") from None
