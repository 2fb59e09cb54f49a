"""Products of a matrix with rows that are mostly zero, compiled.

A product lists the nonzero inputs of a block of rows, and then adds up only those rows of its matrix. It does so for
LANES outputs at a time, so that the part of the matrix in use stays in the fastest cache. A row's outputs do not depend
on the rows beside it, as they would with a BLAS product.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..engine.jit import compiled, inlined
from .vector_kernels import LANES, add, load, multiply_add, repeat, store, store_nonzero, store_set_bits

Float32s = NDArray[np.float32]
Indices = NDArray[np.uint32]
Packed = NDArray[np.uint8]
"""Flags, eight to a byte, lowest bit first."""
Runs = NDArray[np.uint32]
"""[runs, 3], of flags that lie side by side: their byte, their bits of it, and the unit of its lowest bit."""
Vector = Any  # LANES floats, which exist only in compiled code


class Matrix(NamedTuple):
    """Weights, or their gradient."""

    numbers: Float32s
    """They lie as [outputs / LANES, 1 + inputs, LANES], with the bias first."""
    inputs: int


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
def list_flags(rows: SparseRows, row: int, flags: Packed, runs: Runs, first: int, last: int) -> None:
    """The flags in `runs[first:last]` become the row."""
    start = end = int(np.int64(rows.ends[row]))
    for run in range(np.uint32(first), np.uint32(last)):
        end = store_set_bits(rows.units, end, flags[runs[run, 0]] & runs[run, 1], runs[run, 2])
    for at in range(start, end, LANES):
        store(rows.values, at, repeat(1))
    rows.ends[row + 1] = end


@inlined
def list_nonzero(rows: SparseRows, row: int, first: int, vector: Vector) -> None:
    """The vector becomes the row's units from `first` on. A row begins at unit zero."""
    rows.ends[row + 1] = store_nonzero(rows.values, rows.units, rows.ends[row + (first > 0)], vector, first)


@inlined
def bias_of(matrix: Matrix, first: int) -> Vector:
    return load(matrix.numbers, first * (1 + matrix.inputs))


@inlined
def add_product(sums: Vector, rows: SparseRows, row: int, matrix: Matrix, first: int) -> Vector:
    """`sums`, plus the row's outputs from `first` on."""
    start = first * (1 + matrix.inputs) + LANES
    for entry in range(rows.ends[row], rows.ends[row + 1]):
        sums = multiply_add(repeat(rows.values[entry]), load(matrix.numbers, start + rows.units[entry] * LANES), sums)
    return sums


@compiled
def add_gradient(rows: SparseRows, count: int, of_outputs: DenseRows, gradient: Matrix) -> None:
    """Add to the gradient of a matrix, given its first `count` rows of inputs and the gradient of their outputs."""
    sums = gradient.numbers
    for first in range(0, of_outputs.width, LANES):
        bias = first * (1 + gradient.inputs)
        for row in range(count):
            of_row = get(of_outputs, row, first)
            store(sums, bias, add(load(sums, bias), of_row))
            for entry in range(rows.ends[row], rows.ends[row + 1]):
                at = bias + LANES + rows.units[entry] * LANES
                store(sums, at, multiply_add(repeat(rows.values[entry]), of_row, load(sums, at)))
