"""Arithmetic on LANES floats at a time, for compiled code.

Numba's loop vectoriser cannot keep a sum in registers across the rows of a matrix. A `Vector` is an LLVM vector,
which LLVM maps to the registers of whatever processor it runs on. Nothing here checks bounds.

Numba calls each function below with its arguments' types, and it returns a signature and a generator of LLVM code.
"""

from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, register_model

from ..engine.bits import intrinsic

LANES = 64
"""Eight AVX2 registers: enough separate sums to keep the multipliers busy. LLVM takes a vector apart between blocks
unless its length is a power of two."""
GROUP = 8
"""The lanes that are listed at once. A loop over them would be mispredicted, so a table says which are not zero."""

_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_ZEROS = _FLOATS(None)
_INT8, _INT32, _INT64 = ir.IntType(8), ir.IntType(32), ir.IntType(64)

Typed = tuple[Any, Callable[..., ir.Value]]
Values = Sequence[ir.Value]


class _VectorType(types.Type):
    def __init__(self) -> None:
        super().__init__("glt_env.Vector")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: object, numba_type: types.Type) -> None:
        super().__init__(manager, numba_type, _FLOATS)


Vector = _VectorType()


def _address(context: Any, builder: ir.IRBuilder, array: types.Type, at: Values, of: ir.Type) -> ir.Value:
    """`at` is the array and an index into it."""
    start = builder.gep(context.make_array(array)(context, builder, at[0]).data, [at[1]])
    return builder.bitcast(start, of.as_pointer())


def _lanes(builder: ir.IRBuilder, vector: ir.Value, lanes: Sequence[int]) -> ir.Value:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INT32, len(lanes))(list(lanes)))


def _repeated(builder: ir.IRBuilder, number: ir.Value, count: int) -> ir.Value:
    return _lanes(builder, builder.insert_element(ir.VectorType(number.type, 1)(None), number, _INT32(0)), [0] * count)


def _set_lanes(builder: ir.IRBuilder, flags: ir.Value) -> ir.Value:
    """GROUP lane numbers, which start with those of the bits that are set in a byte."""
    orders = bytearray(lane for byte in range(256) for lane in sorted(range(GROUP), key=lambda bit: ~byte >> bit & 1))
    table = cgutils.global_constant(builder, "set_lanes", cgutils.make_bytearray(orders))
    entry = builder.gep(builder.bitcast(table, ir.VectorType(_INT8, GROUP).as_pointer()), [flags])
    return builder.zext(builder.load(entry, align=1), ir.VectorType(_INT32, GROUP))


def _store_set_lanes(context: object, builder: ir.IRBuilder, units: types.Type, arguments: Values) -> ir.Value:
    *_, at, flags, first = arguments
    numbers = builder.add(_set_lanes(builder, flags), _repeated(builder, builder.trunc(first, _INT32), GROUP))
    builder.store(numbers, _address(context, builder, units, arguments, numbers.type), align=4)
    return builder.add(at, builder.ctpop(flags))


def _lane_by_lane(operation: Callable[..., ir.Value], arguments: int) -> Typed:
    return Vector(*[Vector] * arguments), lambda context, builder, signature, values: operation(builder, *values)


@intrinsic
def load(typing: object, array: types.Type, at: types.Type) -> Typed:
    """`array[at : at + LANES]`, of a flat float32 array."""

    def generate(context: object, builder: ir.IRBuilder, signature: object, values: Values) -> ir.Value:
        return builder.load(_address(context, builder, array, values, _FLOATS), align=4)

    return Vector(array, types.int64), generate


@intrinsic
def store(typing: object, array: types.Type, at: types.Type, vector: types.Type) -> Typed:
    """`array[at : at + LANES] = vector`"""

    def generate(context: object, builder: ir.IRBuilder, signature: object, values: Values) -> None:
        builder.store(values[2], _address(context, builder, array, values, _FLOATS), align=4)

    return types.none(array, types.int64, Vector), generate


@intrinsic
def repeat(typing: object, number: types.Type) -> Typed:
    """The number in every lane."""
    return Vector(types.float32), lambda context, builder, signature, values: _repeated(builder, values[0], LANES)


@intrinsic
def add(typing: object, first: types.Type, second: types.Type) -> Typed:
    """`first + second`"""
    return _lane_by_lane(ir.IRBuilder.fadd, 2)


@intrinsic
def multiply_add(typing: object, first: types.Type, second: types.Type, addend: types.Type) -> Typed:
    """`first * second + addend`"""

    def operation(builder: ir.IRBuilder, *vectors: ir.Value) -> ir.Value:
        kind, name = ir.FunctionType(_FLOATS, [_FLOATS] * 3), f"llvm.fmuladd.v{LANES}f32"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), vectors)

    return _lane_by_lane(operation, 3)


@intrinsic
def relu(typing: object, vector: types.Type) -> Typed:
    """Zero in place of each negative number. NaN stays NaN, so that an overflow is not hidden."""
    return _lane_by_lane(lambda builder, x: builder.select(builder.fcmp_ordered("<", x, _ZEROS), _ZEROS, x), 1)


@intrinsic
def where_positive(typing: object, gate: types.Type, vector: types.Type) -> Typed:
    """The vector in the lanes where `gate` is above zero, and zero in the others: the gradient through a ReLU."""
    return _lane_by_lane(lambda builder, gate, x: builder.select(builder.fcmp_ordered(">", gate, _ZEROS), x, _ZEROS), 2)


@intrinsic
def total(typing: object, vector: types.Type) -> Typed:
    """The sum of the lanes, in a fixed order."""

    def generate(context: object, builder: ir.IRBuilder, signature: object, values: Values) -> ir.Value:
        sums = values[0]
        while half := sums.type.count // 2:
            sums = builder.fadd(_lanes(builder, sums, range(half)), _lanes(builder, sums, range(half, 2 * half)))
        return builder.extract_element(sums, _INT32(0))

    return types.float32(Vector), generate


@intrinsic
def store_set_bits(typing: object, units: types.Type, at: types.Type, byte: types.Type, first: types.Type) -> Typed:
    """Write `first` plus the number of each bit that is set, from `units[at]` on. Otherwise like `store_nonzero`."""
    signature = types.int64(units, types.int64, types.int64, types.int64)
    return signature, lambda context, builder, _, arguments: _store_set_lanes(context, builder, units, arguments)


@intrinsic
def store_nonzero(
    typing: object, values: types.Type, units: types.Type, at: types.Type, vector: types.Type, first: types.Type
) -> Typed:
    """Write the lanes that are not zero from `values[at]` on, and `first` plus their numbers to `units`.

    It returns where they end, and may scribble on the next GROUP entries.
    """

    def generate(context: object, builder: ir.IRBuilder, signature: object, arguments: Values) -> ir.Value:
        to_values, to_units, end, lanes, first_unit = arguments
        for start in range(0, LANES, GROUP):
            moved = group = _lanes(builder, lanes, range(start, start + GROUP))
            flags = builder.zext(builder.bitcast(builder.fcmp_unordered("!=", group, group.type(None)), _INT8), _INT64)
            order = _set_lanes(builder, flags)
            for lane in map(_INT32, range(GROUP)):  # LLVM makes one shuffle of this
                number = builder.extract_element(group, builder.extract_element(order, lane))
                moved = builder.insert_element(moved, number, lane)
            builder.store(moved, _address(context, builder, values, (to_values, end), moved.type), align=4)
            first_of_group = builder.add(first_unit, _INT64(start))
            end = _store_set_lanes(context, builder, units, (to_units, end, flags, first_of_group))
        return end

    return types.int64(values, units, types.int64, Vector, types.int64), generate
