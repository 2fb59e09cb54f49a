"""Processor instructions on bit masks, and the conversion between masks and arrays of zeros and ones."""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numpy.typing import NDArray

from .jit import compiled, inlined

Bits = NDArray[np.int8]
LANES = 32
intrinsic: Any = extending.intrinsic  # its result takes fewer arguments than its type hints say


def _instruction(emit: Any) -> Any:
    @intrinsic
    def instruction(typing_context: Any, mask: Any) -> Any:
        return types.int64(types.int64), lambda context, builder, signature, args: emit(builder, args[0])

    return instruction


_ZERO_IS_DEFINED = ir.Constant(ir.IntType(1), 0)
count_ones = _instruction(lambda builder, mask: builder.ctpop(mask))
trailing_zeros = _instruction(lambda builder, mask: builder.cttz(mask, _ZERO_IS_DEFINED))
leading_zeros = _instruction(lambda builder, mask: builder.ctlz(mask, _ZERO_IS_DEFINED))


@intrinsic
def assume(typing_context: Any, fact: Any) -> Any:
    """Tell the compiler something that is always true. A promise that an index is not negative saves a check."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.assume(args[0])
        return context.get_dummy_value()

    return types.void(types.boolean), emit


@intrinsic
def _spread(typing_context: Any, out: Any, at: Any, mask: Any) -> Any:
    """Store the mask's low 32 bits as 32 bytes, with one vector instruction where there is one."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        flags = builder.bitcast(builder.trunc(args[2], ir.IntType(LANES)), ir.VectorType(ir.IntType(1), LANES))
        vector = builder.zext(flags, ir.VectorType(ir.IntType(8), LANES))
        builder.store(vector, builder.bitcast(builder.gep(data, [args[1]]), vector.type.as_pointer()), align=1)
        return context.get_dummy_value()

    return types.void(out, types.int64, types.int64), emit


@intrinsic
def _gather(typing_context: Any, bits: Any, at: Any) -> Any:
    """The reverse of `_spread`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        pointer = builder.bitcast(builder.gep(data, [args[1]]), ir.VectorType(ir.IntType(8), LANES).as_pointer())
        flags = builder.trunc(builder.load(pointer, align=1), ir.VectorType(ir.IntType(1), LANES))
        return builder.zext(builder.bitcast(flags, ir.IntType(LANES)), ir.IntType(64))

    return types.int64(bits, types.int64), emit


def flag_buffer(*shape: int) -> Bits:
    """An array for `write` to fill, with the spare bytes after its end that `write` needs."""
    size = math.prod(shape)
    return np.empty(size + LANES, np.int8)[:size].reshape(shape)


@inlined
def write(out: Bits, at: int, mask: int, width: int) -> int:
    """Write up to 64 bits at `out[at:]`, lowest first, and return where the next field starts.

    It may scribble on the next 32 bytes, so `out` must be a `flag_buffer`, and be written from start to end.
    """
    _spread(out, at, mask)
    if width > LANES:
        _spread(out, at + LANES, mask >> LANES)
    return at + width


@inlined
def read(bits: Bits, at: int, width: int) -> int:
    """The mask that `write` wrote at `bits[at:]`. Any array will do."""
    if at + LANES * (1 + (width > LANES)) > len(bits):
        return _read_slowly(bits, at, width)
    high = _gather(bits, at + LANES) << LANES if width > LANES else 0
    return int((_gather(bits, at) | high) & ones(width))


@compiled
def _read_slowly(bits: Bits, at: int, width: int) -> int:
    mask = 0
    for bit in range(width):
        mask |= np.int64(bits[np.uint64(at + bit)] & 1) << bit  # type: ignore[assignment]
    return mask


@inlined
def ones(number: int) -> int:
    """A number in unary: that many low bits set."""
    return (1 << number) - 1
