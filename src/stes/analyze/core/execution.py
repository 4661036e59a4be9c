"""Where an analysis runs, and the seed of its random numbers."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated, Any

from stes.analyze.core.declaration import option
from stes.runtime import InputError


@dataclass(frozen=True)
class Execution:
    """The option of every analysis that can run on a cluster."""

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
    """The options of every analysis that also draws random numbers."""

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
        yield connection
