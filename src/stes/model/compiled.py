"""How kernels are compiled: by Numba, once, without the interpreter lock.

A kernel is single-threaded. `stes.model.work.spread` runs many at once.
"""

import hashlib
import inspect
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, event
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}
"""Nothing calls these functions from C, and a way in for it would be slow to compile."""


def kernel(function: Function) -> Function:
    """Compile a function on its first call, and keep the machine code on disk.

    Division by zero gives infinity or NaN, as in NumPy.
    """
    compiled: Any = numba.njit(nogil=True, **_OPTIONS)(function)
    # Numba raises where no folder is writable. The kernel is then compiled in each process.
    with suppress(RuntimeError):
        compiled._cache = _Cache(function)
    return cast(Function, compiled)


def subroutine(function: Function) -> Function:
    """Compile a function for kernels to call. It may use arrays, but not make or return one.

    In return Numba keeps no count of the references to them, which would cost more than the work.
    """
    return register_jitable(_nrt=False, **_OPTIONS)(function)


def allocating(function: Function) -> Function:
    """A `subroutine` that may make and return arrays and lists."""
    return register_jitable(_nrt=True, **_OPTIONS)(function)


def inlined(function: Function) -> Function:
    """A `subroutine` that becomes part of each caller."""
    return register_jitable(_nrt=False, forceinline=True, **_OPTIONS)(function)


class _Cache(caching.FunctionCache):
    """Numba's cache, which also notices a change to another file whose kernels this one calls."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)  # type: ignore[no-untyped-call]
        self._sources = _digest(function.__module__)

    def _index_key(self, sig: Any, codegen: Any) -> tuple[Any, ...]:
        return (*super()._index_key(sig, codegen), self._sources)  # type: ignore[no-untyped-call]


@cache
def _digest(module: str) -> str:
    """Taken on import, so that it describes the code in memory, whatever is edited later."""
    paths = (inspect.getfile(sys.modules[name]) for name in sorted(_modules_used(module, set())))
    return hashlib.sha256(b"".join(Path(path).read_bytes() for path in paths)).hexdigest()


def _modules_used(name: str, found: set[str]) -> set[str]:
    found.add(name)
    for value in vars(sys.modules[name]).values():
        home = value.__name__ if inspect.ismodule(value) else getattr(value, "__module__", "")
        if home not in found and home.startswith("stes.") and home.endswith("kernels"):
            _modules_used(home, found)
    return found


class _FirstRunNotice(event.Listener):
    """Explains the pause of a first run, once."""

    said = False

    def on_start(self, event: event.Event) -> None:
        if not self.said and event.data["dispatcher"].py_func.__module__.startswith("stes."):
            self.said = True
            print("stes: compiling for this machine; later runs skip this.", file=sys.stderr)

    def on_end(self, event: event.Event) -> None:
        """The end needs no word."""


event.register("numba:compile", _FirstRunNotice())
