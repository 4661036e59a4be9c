"""A hint to the processor's cache."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, overload

from stes.model.arrays import Array

_INLINED: Any = {"_nrt": False, "forceinline": True}


def prefetch(array: Array, at: int) -> None:
    """Say that an item will soon be read. The position may lie outside the array."""


@overload(prefetch, jit_options=_INLINED)
def _prefetch(array: Any, at: Any) -> Any:
    def compiled(array: Any, at: Any) -> Any:
        _hint(array, at)  # type: ignore[call-arg]

    return compiled


@intrinsic
def _hint(typing: Any, array: Any, at: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(first, [arguments[1]]), ir.IntType(8).as_pointer())
        flag = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, flag, flag, flag])
        hint = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
        builder.call(hint, [address, flag(0), flag(3), flag(1)])  # to read, in every cache, as data
        return context.get_dummy_value()

    return types.none(array, at), emit
