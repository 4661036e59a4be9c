"""Short vectors of integers for kernels, which LLVM maps onto whatever registers a processor has.

Each function has a NumPy body, which says what it means and runs when compilation is off, and
beneath it the portable LLVM instructions that stand for it in a kernel. Positions count items from
the start of a contiguous array, and are not checked.
"""

import operator
from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable

from stes.runtime.arrays import Array
from stes.runtime.compiled import Function

LANES = 8
"""The items in a loaded vector."""

unsigned = np.uint64
"""Marks an index in a hot loop, which spares Numba's test for a negative one."""


class Vector(types.Type):
    """Numba's type for a vector of unsigned integers."""

    def __init__(self, bits: int, lanes: int) -> None:
        self.llvm = ir.VectorType(ir.IntType(bits), lanes)
        super().__init__(f"Vector({bits}, {lanes})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, vector.llvm)  # type: ignore[no-untyped-call]


def _instructions(
    function: Any, typer: Callable[..., Any], *kinds: Any
) -> Callable[[Function], Function]:
    """Register the decorated code as `function` of such arguments; `typer` gives its type."""
    type_callable(function)(lambda _: typer)
    return cast(Callable[[Function], Function], lower_builtin(function, *kinds))


def _address(context: Any, builder: Any, signature: Any, arguments: Any, vector: Any) -> Any:
    """A pointer to the vector at the array and position that begin the arguments."""
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    at = context.cast(builder, arguments[1], signature.args[1], types.intp)
    return builder.bitcast(builder.gep(array.data, [at]), vector.as_pointer())


def load(array: Array, at: Any) -> Array:
    """The eight items from a position on."""
    return array.reshape(-1)[int(at) : int(at) + LANES].copy()


@_instructions(
    load, lambda array, at: Vector(array.dtype.bitwidth, LANES), types.Array, types.Integer
)
def _load(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    address = _address(context, builder, signature, arguments, signature.return_type.llvm)
    return builder.load(address, align=1)


def store(array: Array, at: Any, vector: Array) -> None:
    """Write a vector from a position on."""
    array.reshape(-1)[at : at + len(vector)] = vector


@_instructions(store, lambda array, at, vector: types.none, types.Array, types.Integer, Vector)
def _store(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    vector = arguments[2]
    builder.store(vector, _address(context, builder, signature, arguments, vector.type), align=1)
    return context.get_dummy_value()


def add_to(array: Array, at: Any, vector: Array) -> None:
    """Add a vector to the items, of a wider type, from a position on."""
    array.reshape(-1)[at : at + len(vector)] += vector


@_instructions(add_to, lambda array, at, vector: types.none, types.Array, types.Integer, Vector)
def _add_to(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    wide = Vector(signature.args[0].dtype.bitwidth, arguments[2].type.count).llvm
    address = _address(context, builder, signature, arguments, wide)
    total = builder.add(builder.load(address, align=1), builder.zext(arguments[2], wide))
    builder.store(total, address, align=1)
    return context.get_dummy_value()


def prefetch(array: Array, at: Any) -> None:
    """Say that an item will soon be needed. The position may lie outside the array."""


@_instructions(prefetch, lambda array, at: types.none, types.Array, types.Integer)
def _prefetch(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    address, flag = _address(context, builder, signature, arguments, ir.IntType(8)), ir.IntType(32)
    kind = ir.FunctionType(ir.VoidType(), [address.type, flag, flag, flag])
    hint = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
    builder.call(hint, [address, flag(0), flag(3), flag(1)])  # To read, into every cache, as data.
    return context.get_dummy_value()


def digits(word: Any) -> Array:
    """The 64 bits of a word, lowest first, each in a 16-bit lane."""
    octets = np.array([word], np.uint64).view(np.uint8)
    return np.unpackbits(octets, bitorder="little").astype(np.uint16)


@_instructions(digits, lambda word: Vector(16, 64), types.Integer)
def _digits(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    flags = builder.bitcast(arguments[0], Vector(1, 64).llvm)
    return builder.zext(flags, signature.return_type.llvm)


def count_bits(word: Any) -> int:
    """The set bits of an integer."""
    return int(word).bit_count()


@_instructions(count_bits, lambda word: types.int64, types.Integer)
def _count_bits(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.ctpop(context.cast(builder, arguments[0], signature.args[0], types.uint64))


def lowest_bit(word: Any) -> int:
    """The position of a word's lowest set bit."""
    return (int(word) & -int(word)).bit_length() - 1


@_instructions(lowest_bit, lambda word: types.int64, types.Integer)
def _lowest_bit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.cttz(arguments[0], ir.Constant(ir.IntType(1), 0))


def _lane_by_lane(operation: Any, instruction: str) -> None:
    """Let an operator take a vector, and another vector or one integer for every lane."""

    @_instructions(operation, lambda a, b: a if isinstance(a, Vector) else None, Vector, types.Any)
    def apply(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        left, right = arguments
        if not isinstance(signature.args[1], Vector):
            lane = types.Integer.from_bitwidth(left.type.element.width, signed=False)
            value = context.cast(builder, right, signature.args[1], lane)
            first = builder.insert_element(left.type(None), value, ir.IntType(32)(0))
            right = builder.shuffle_vector(first, first, Vector(32, left.type.count).llvm(None))
        return getattr(builder, instruction)(left, right)


_lane_by_lane(operator.add, "add")
_lane_by_lane(operator.and_, "and_")
_lane_by_lane(operator.or_, "or_")
_lane_by_lane(operator.xor, "xor")
_lane_by_lane(operator.lshift, "shl")
_lane_by_lane(operator.rshift, "lshr")
