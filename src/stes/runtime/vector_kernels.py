"""SIMD and bit-counting operations for Numba kernels, written as portable LLVM instructions.

A vector is a fixed number of unsigned integers, its lanes, which the processor handles at once.
Each operation is defined twice. The NumPy function states its meaning, and runs when compilation is
off. The private function beneath it emits the LLVM instructions that replace it in a kernel. The
position `at` counts items from the start of a contiguous array, and is not bounds-checked.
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
"""`load` returns a vector with this many lanes."""

unsigned = np.uint64
"""Casting an index to this type spares a hot loop Numba's test for a negative index."""


class Vector(types.Type):
    """This Numba type describes a SIMD vector of `lanes` unsigned integers of `bits` bits each."""

    def __init__(self, bits: int, lanes: int) -> None:
        self.llvm = ir.VectorType(ir.IntType(bits), lanes)
        super().__init__(f"Vector({bits}, {lanes})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, vector.llvm)  # type: ignore[no-untyped-call]


def _lowering(
    function: Any, typer: Callable[..., Any], *argument_types: Any
) -> Callable[[Function], Function]:
    """Return a decorator that registers an LLVM code generator as the compiled `function`.

    `argument_types` are Numba types, and `typer` computes the type of the result from them.
    """
    type_callable(function)(lambda _: typer)
    return cast(Callable[[Function], Function], lower_builtin(function, *argument_types))


def _address(context: Any, builder: Any, signature: Any, arguments: Any, vector: Any) -> Any:
    """Emit a pointer of type `vector` to item `arguments[1]` of the array `arguments[0]`."""
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    at = context.cast(builder, arguments[1], signature.args[1], types.intp)
    return builder.bitcast(builder.gep(array.data, [at]), vector.as_pointer())


def load(array: Array, at: Any) -> Array:
    """Return the `LANES` consecutive items of an array that start at position `at`, as a vector."""
    return array.reshape(-1)[int(at) : int(at) + LANES].copy()


@_lowering(load, lambda array, at: Vector(array.dtype.bitwidth, LANES), types.Array, types.Integer)
def _load(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    address = _address(context, builder, signature, arguments, signature.return_type.llvm)
    return builder.load(address, align=1)


def store(array: Array, at: Any, vector: Array) -> None:
    """Write a vector's lanes to consecutive items of an array, starting at position `at`."""
    array.reshape(-1)[at : at + len(vector)] = vector


@_lowering(store, lambda array, at, vector: types.none, types.Array, types.Integer, Vector)
def _store(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    vector = arguments[2]
    builder.store(vector, _address(context, builder, signature, arguments, vector.type), align=1)
    return context.get_dummy_value()


def add_to(array: Array, at: Any, vector: Array) -> None:
    """Add a vector's lanes to consecutive items of an array, starting at position `at`.

    The array's integer type must be wider than the lanes.
    """
    array.reshape(-1)[at : at + len(vector)] += vector


@_lowering(add_to, lambda array, at, vector: types.none, types.Array, types.Integer, Vector)
def _add_to(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    wide = Vector(signature.args[0].dtype.bitwidth, arguments[2].type.count).llvm
    address = _address(context, builder, signature, arguments, wide)
    total = builder.add(builder.load(address, align=1), builder.zext(arguments[2], wide))
    builder.store(total, address, align=1)
    return context.get_dummy_value()


def prefetch(array: Array, at: Any) -> None:
    """Ask the processor to load an item into its cache. `at` may lie outside the array."""


@_lowering(prefetch, lambda array, at: types.none, types.Array, types.Integer)
def _prefetch(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    address, flag = _address(context, builder, signature, arguments, ir.IntType(8)), ir.IntType(32)
    kind = ir.FunctionType(ir.VoidType(), [address.type, flag, flag, flag])
    hint = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
    builder.call(hint, [address, flag(0), flag(3), flag(1)])  # Read, high locality, data cache.
    return context.get_dummy_value()


def digits(word: Any) -> Array:
    """Unpack a 64-bit word into 64 lanes of 16 bits, each 0 or 1, least significant bit first."""
    octets = np.array([word], np.uint64).view(np.uint8)
    return np.unpackbits(octets, bitorder="little").astype(np.uint16)


@_lowering(digits, lambda word: Vector(16, 64), types.Integer)
def _digits(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    flags = builder.bitcast(arguments[0], Vector(1, 64).llvm)
    return builder.zext(flags, signature.return_type.llvm)


def count_bits(word: Any) -> int:
    """Return the number of bits that are set in an integer (its population count)."""
    return int(word).bit_count()


@_lowering(count_bits, lambda word: types.int64, types.Integer)
def _count_bits(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.ctpop(context.cast(builder, arguments[0], signature.args[0], types.uint64))


def lowest_bit(word: Any) -> int:
    """Return the position of the lowest set bit in a nonzero word (its trailing zero count)."""
    return (int(word) & -int(word)).bit_length() - 1


@_lowering(lowest_bit, lambda word: types.int64, types.Integer)
def _lowest_bit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.cttz(arguments[0], ir.Constant(ir.IntType(1), 0))


def _overload_elementwise(operation: Any, instruction: str) -> None:
    """Overload a binary operator to act elementwise on two vectors, or a vector and a scalar."""

    @_lowering(operation, lambda a, b: a if isinstance(a, Vector) else None, Vector, types.Any)
    def apply(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        left, right = arguments
        if not isinstance(signature.args[1], Vector):
            lane = types.Integer.from_bitwidth(left.type.element.width, signed=False)
            value = context.cast(builder, right, signature.args[1], lane)
            first = builder.insert_element(left.type(None), value, ir.IntType(32)(0))
            right = builder.shuffle_vector(first, first, Vector(32, left.type.count).llvm(None))
        return getattr(builder, instruction)(left, right)


_overload_elementwise(operator.add, "add")
_overload_elementwise(operator.and_, "and_")
_overload_elementwise(operator.or_, "or_")
_overload_elementwise(operator.xor, "xor")
_overload_elementwise(operator.lshift, "shl")
_overload_elementwise(operator.rshift, "lshr")
