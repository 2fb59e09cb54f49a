"""Arithmetic on LANES floats at a time, for compiled code.

Numba's loop vectoriser cannot keep a sum in registers across the rows of a matrix. A `Vector` is made of LLVM vectors,
which LLVM maps to the registers of whatever processor it runs on. Nothing here checks bounds.

Numba calls each function below with its arguments' types, and it returns a signature and a generator of LLVM code.
"""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, register_model

from ..engine.bits import intrinsic

LANES = 48
"""Six AVX2 registers: enough separate sums to keep the multipliers busy, and a divisor of the standard widths."""

# LLVM takes a vector apart between blocks unless its length is a power of two, so a `Vector` has three such parts.
_PART_LANES = 16
_PART = ir.VectorType(ir.FloatType(), _PART_LANES)
_PARTS = ir.ArrayType(_PART, LANES // _PART_LANES)
_ZEROS = ir.Constant(_PART, None)
_INT32, _INT64 = ir.IntType(32), ir.IntType(64)
_EIGHT, _EIGHT_BYTES = ir.VectorType(_INT32, 8), ir.VectorType(ir.IntType(8), 8)

Typed = tuple[Any, Callable[..., ir.Value]]
Values = Sequence[ir.Value]


class _VectorType(types.Type):
    def __init__(self) -> None:
        super().__init__("glt_env.Vector")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: object, numba_type: types.Type) -> None:
        super().__init__(manager, numba_type, _PARTS)


Vector = _VectorType()


def _parts(builder: ir.IRBuilder, vector: ir.Value) -> Values:
    return [builder.extract_value(vector, index) for index in range(len(_PARTS))]


def _lanes(builder: ir.IRBuilder, part: ir.Value) -> Values:
    return [builder.extract_element(part, _INT32(lane)) for lane in range(part.type.count)]


def _vector_of(builder: ir.IRBuilder, lanes: Values) -> ir.Value:
    part = ir.VectorType(lanes[0].type, len(lanes))(ir.Undefined)
    for lane, number in enumerate(lanes):
        part = builder.insert_element(part, number, _INT32(lane))
    return part


def _address(context: Any, builder: ir.IRBuilder, array_type: types.Type, array: ir.Value, at: ir.Value) -> ir.Value:
    return builder.gep(context.make_array(array_type)(context, builder, array).data, [at])


def _addresses(context: Any, builder: ir.IRBuilder, array_type: types.Type, array: ir.Value, at: ir.Value) -> Values:
    start = _address(context, builder, array_type, array, at)
    starts = [builder.gep(start, [_INT64(lane)]) for lane in range(0, LANES, _PART_LANES)]
    return [builder.bitcast(start, _PART.as_pointer()) for start in starts]


def _lane_by_lane(operation: Callable[..., ir.Value], arguments: int) -> Typed:
    """A function from vectors to a vector, given what it does to one part of each."""

    def generate(context: object, builder: ir.IRBuilder, signature: object, values: Values) -> ir.Value:
        operands = zip(*(_parts(builder, vector) for vector in values), strict=True)
        return cgutils.pack_array(builder, [operation(builder, *parts) for parts in operands])

    return Vector(*[Vector] * arguments), generate


@intrinsic
def load(typing: object, array: types.Type, at: types.Type) -> Typed:
    """`array[at : at + LANES]`, of a flat float32 array."""

    def generate(context: object, builder: ir.IRBuilder, signature: object, values: Values) -> ir.Value:
        addresses = _addresses(context, builder, array, *values)
        return cgutils.pack_array(builder, [builder.load(address, align=4) for address in addresses])

    return Vector(array, types.int64), generate


@intrinsic
def store(typing: object, array: types.Type, at: types.Type, vector: types.Type) -> Typed:
    """`array[at : at + LANES] = vector`"""

    def generate(context: object, builder: ir.IRBuilder, signature: object, values: Values) -> None:
        addresses = _addresses(context, builder, array, values[0], values[1])
        for part, address in zip(_parts(builder, values[2]), addresses, strict=True):
            builder.store(part, address, align=4)

    return types.none(array, types.int64, Vector), generate


@intrinsic
def repeat(typing: object, number: types.Type) -> Typed:
    """The number in every lane."""

    def generate(context: object, builder: ir.IRBuilder, signature: object, values: Values) -> ir.Value:
        in_first_lane = builder.insert_element(_ZEROS, values[0], _INT32(0))
        part = builder.shuffle_vector(in_first_lane, _ZEROS, ir.Constant(ir.VectorType(_INT32, _PART_LANES), None))
        return cgutils.pack_array(builder, [part] * len(_PARTS))

    return Vector(types.float32), generate


@intrinsic
def add(typing: object, first: types.Type, second: types.Type) -> Typed:
    """`first + second`"""
    return _lane_by_lane(ir.IRBuilder.fadd, 2)


@intrinsic
def multiply_add(typing: object, first: types.Type, second: types.Type, addend: types.Type) -> Typed:
    """`first * second + addend`"""

    def operation(builder: ir.IRBuilder, *parts: ir.Value) -> ir.Value:
        kind, name = ir.FunctionType(_PART, [_PART] * 3), f"llvm.fmuladd.v{_PART_LANES}f32"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), parts)

    return _lane_by_lane(operation, 3)


@intrinsic
def relu(typing: object, vector: types.Type) -> Typed:
    """Zero in place of each negative number. NaN stays NaN, so that an overflow is not hidden."""
    return _lane_by_lane(lambda builder, part: builder.select(builder.fcmp_ordered("<", part, _ZEROS), _ZEROS, part), 1)


@intrinsic
def where_positive(typing: object, gate: types.Type, vector: types.Type) -> Typed:
    """The vector in the lanes where `gate` is above zero, and zero in the others: the gradient through a ReLU."""

    def operation(builder: ir.IRBuilder, gates: ir.Value, part: ir.Value) -> ir.Value:
        return builder.select(builder.fcmp_ordered(">", gates, _ZEROS), part, _ZEROS)

    return _lane_by_lane(operation, 2)


@intrinsic
def store_nonzero(
    typing: object, values: types.Type, units: types.Type, at: types.Type, vector: types.Type, first: types.Type
) -> Typed:
    """Write the lanes that are not zero from `values[at]` on, and `first` plus their numbers to `units`.

    It returns where they end, and may scribble on the next eight entries. A loop over the lanes would be mispredicted,
    so it looks up each group of eight in a table.
    """

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Values) -> ir.Value:
        end, vector, first = arguments[2:]
        orders = bytearray(lane for flags in range(256) for lane in sorted(range(8), key=lambda bit: ~flags >> bit & 1))
        table = cgutils.global_constant(builder, "nonzero_lanes_first", cgutils.make_bytearray(orders))
        table = builder.bitcast(table, _EIGHT_BYTES.as_pointer())
        for start in range(0, LANES, 8):
            part, lanes = _parts(builder, vector)[start // _PART_LANES], range(start, start + 8)
            group = builder.shuffle_vector(part, part, _EIGHT([lane % _PART_LANES for lane in lanes]))
            flags = builder.bitcast(builder.fcmp_unordered("!=", group, group.type(None)), ir.IntType(8))
            flags = builder.zext(flags, _INT64)
            order = builder.zext(builder.load(builder.gep(table, [flags]), align=1), _EIGHT)
            moved = _vector_of(builder, [builder.extract_element(group, lane) for lane in _lanes(builder, order)])
            offset = builder.trunc(builder.add(first, _INT64(start)), _INT32)
            for index, stored in enumerate((moved, builder.add(order, _vector_of(builder, [offset] * 8)))):
                address = _address(context, builder, signature.args[index], arguments[index], end)
                builder.store(stored, builder.bitcast(address, stored.type.as_pointer()), align=4)
            end = builder.add(end, builder.ctpop(flags))
        return end

    return types.int64(values, units, types.int64, Vector, types.int64), generate


@intrinsic
def total(typing: object, vector: types.Type) -> Typed:
    """The sum of the lanes, in a fixed order."""

    def generate(context: object, builder: ir.IRBuilder, signature: object, values: Values) -> ir.Value:
        summed = reduce(builder.fadd, _parts(builder, values[0]))
        return reduce(builder.fadd, _lanes(builder, summed))

    return types.float32(Vector), generate
