"""How kernels are compiled: by Numba, once, without the interpreter lock.

A kernel is single-threaded. `stes.runtime.parallel_map` runs many at once.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

from stes.runtime.kernel_cache import keep_on_disk

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}
"""Nothing calls these functions from C, and a way in for it would be slow to compile."""


def kernel(function: Function) -> Function:
    """Compile a function on its first call, and keep the machine code on disk.

    Division by zero gives infinity or NaN, as in NumPy.
    """
    compiled: Any = numba.njit(nogil=True, **_OPTIONS)(function)
    keep_on_disk(compiled)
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
