"""Parts of kernels that are called for every event or case."""

from typing import cast

from numba.extending import register_jitable

from stes.model.compiled import Function


def subroutine(function: Function) -> Function:
    """Compile a function for kernels to call. It may use arrays, but not make or return one.

    In return Numba keeps no count of the references to them, which would cost more than the work.
    """
    return cast(Function, register_jitable(_nrt=False, error_model="numpy")(function))


def inlined(function: Function) -> Function:
    """A `subroutine` that becomes part of each caller."""
    options = {"_nrt": False, "forceinline": True, "error_model": "numpy"}
    return cast(Function, register_jitable(**options)(function))
