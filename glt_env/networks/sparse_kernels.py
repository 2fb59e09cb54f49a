"""Linear layers whose inputs are mostly zero, compiled.

A layer lists the nonzero inputs of a block of rows, and then adds up only those rows of its matrix. It does so for
LANES outputs at a time, so that the part of the matrix in use stays in the fastest cache. A row's outputs do not depend
on the rows beside it, as they would with a BLAS product.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..engine.bits import Bits
from ..engine.cards import lowest, without_lowest
from ..engine.jit import compiled, inlined, kernel
from .vector_kernels import LANES, add, load, multiply_add, nonzero_lanes, relu, repeat, store

Float32s = NDArray[np.float32]
Indices = NDArray[np.uint32]
Vector = Any  # LANES floats, which exist only in compiled code


class Matrix(NamedTuple):
    """A layer's weights, or their gradient."""

    numbers: Float32s
    """They lie as [outputs / LANES, 1 + inputs, LANES], with the bias first."""
    inputs: int
    outputs: int
    """A multiple of LANES."""


class DenseRows(NamedTuple):
    numbers: Float32s
    width: int
    """A multiple of LANES."""


class SparseRows(NamedTuple):
    """Rows without their zeros, as in the CSR format. They are written in order, from the first."""

    ends: Indices
    """Row r has the entries from `ends[r]` up to `ends[r + 1]`."""
    units: Indices
    values: Float32s


@inlined
def get(rows: DenseRows, row: int, first: int) -> Vector:
    return load(rows.numbers, row * rows.width + first)


@inlined
def put(rows: DenseRows, row: int, first: int, vector: Vector) -> None:
    store(rows.numbers, row * rows.width + first, vector)


@inlined
def begin_row(rows: SparseRows, row: int) -> None:
    rows.ends[row + 1] = rows.ends[row]


@inlined
def append_flags(rows: SparseRows, row: int, flags: Bits, places: Indices, first_unit: int) -> None:
    """`flags[places]` become the row's units from `first_unit` on."""
    start = end = int(np.int64(rows.ends[row + 1]))
    for index in range(len(places)):
        rows.units[np.uint64(end)] = first_unit + index  # written either way, since a branch would be mispredicted
        end += flags[places[index]] != 0
    for at in range(start, end, LANES):
        store(rows.values, at, repeat(1))
    rows.ends[row + 1] = end


@inlined
def copy_row(rows: SparseRows, row: int, source: SparseRows) -> None:
    """Begin a row with what the same row of `source` holds."""
    end = np.uint64(rows.ends[row])
    for entry in range(source.ends[row], source.ends[row + 1]):
        rows.units[end], rows.values[end] = source.units[entry], source.values[entry]
        end += np.uint64(1)
    rows.ends[row + 1] = end


@compiled
def append_nonzero(
    rows: SparseRows, row: int, source: DenseRows, source_row: int, first_unit: int, rectified: bool
) -> None:
    """A row of `source`, or its ReLU, becomes the row's units from `first_unit` on."""
    end = np.uint64(rows.ends[row + 1])
    for first in range(0, source.width, LANES):
        vector = get(source, source_row, first)
        lanes = nonzero_lanes(relu(vector) if rectified else vector)
        while lanes:
            unit = first + lowest(lanes)
            rows.units[end] = first_unit + unit
            rows.values[end] = source.numbers[np.uint64(source_row * source.width + unit)]
            end, lanes = end + np.uint64(1), without_lowest(lanes)
    rows.ends[row + 1] = end


@compiled
def multiply(rows: SparseRows, count: int, matrix: Matrix, outputs: DenseRows, adding: bool) -> None:
    """Put the first `count` rows through the layer. With `adding`, what `outputs` holds takes the place of the bias."""
    for first in range(0, matrix.outputs, LANES):
        bias = first * (1 + matrix.inputs)
        for row in range(count):
            sums = get(outputs, row, first) if adding else load(matrix.numbers, bias)
            for entry in range(rows.ends[row], rows.ends[row + 1]):
                weights = load(matrix.numbers, bias + LANES + rows.units[entry] * LANES)
                sums = multiply_add(repeat(rows.values[entry]), weights, sums)
            put(outputs, row, first, sums)


@compiled
def add_gradient(rows: SparseRows, count: int, of_outputs: DenseRows, gradient: Matrix) -> None:
    """Add to the gradient of a layer's weights, given its inputs and the gradient of its outputs."""
    sums = gradient.numbers
    for first in range(0, gradient.outputs, LANES):
        bias = first * (1 + gradient.inputs)
        for row in range(count):
            of_row = get(of_outputs, row, first)
            store(sums, bias, add(load(sums, bias), of_row))
            for entry in range(rows.ends[row], rows.ends[row + 1]):
                at = bias + LANES + rows.units[entry] * LANES
                store(sums, at, multiply_add(repeat(rows.values[entry]), of_row, load(sums, at)))


@kernel
def pack(weights: Float32s, bias: Float32s, matrix: Matrix) -> None:
    """Copy [outputs, inputs] weights into a matrix of zeros. `bias` may be empty."""
    for output in range(len(weights)):
        at = _place_of_bias(matrix, output)
        if len(bias):
            matrix.numbers[at] = bias[output]
        for unit in range(matrix.inputs):
            matrix.numbers[np.uint64(at + LANES + unit * LANES)] = weights[output, unit]


@kernel
def unpack(matrix: Matrix, weights: Float32s, bias: Float32s) -> None:
    """The reverse of `pack`."""
    for output in range(len(weights)):
        at = _place_of_bias(matrix, output)
        if len(bias):
            bias[output] = matrix.numbers[at]
        for unit in range(matrix.inputs):
            weights[output, unit] = matrix.numbers[np.uint64(at + LANES + unit * LANES)]


@inlined
def _place_of_bias(matrix: Matrix, output: int) -> int:
    lane = output % LANES
    return (output - lane) * (1 + matrix.inputs) + lane
