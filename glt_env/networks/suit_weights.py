"""Checking the standard network's arrays, and laying them out for the kernels."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._checks import kernel_array, whole_number
from ..games.table import Table
from .sparse_kernels import Float32s, Indices, pack, unpack
from .suit_kernels import (
    CARD,
    CRITIC_FIRST,
    CRITIC_LAST,
    CRITIC_SUIT,
    CRITIC_SUM,
    FIRST_OF_TRUNK,
    READOUT,
    SHIFT,
    SUIT,
    SUM,
    VALUE,
    Layers,
    Places,
    matrix_of,
)
from .vector_kernels import LANES

MAX_WIDTH, MAX_DEPTH, MAX_INPUTS = 4096, 16, 4096
CACHE_LINE = 64

Weights = Mapping[str, NDArray[Any]]


class Sizes(NamedTuple):
    width: int
    depth: int
    suit_width: int
    card_width: int

    @classmethod
    def of(cls, architecture: Mapping[str, object]) -> "Sizes":
        limits = {name: MAX_DEPTH if name == "depth" else MAX_WIDTH for name in cls._fields}
        return cls(*(whole_number(f"its network's {name}", architecture.get(name), 1, limits[name]) for name in limits))


class Layer(NamedTuple):
    matrix: Float32s
    """[outputs, inputs], as torch has it."""
    bias: Float32s
    """[outputs], or empty."""


def checked_places(weights: Weights, sizes: Sizes, table: Table, hidden: Indices | None = None) -> Places:
    suits, cards, features = len(table.description.suits), table.setup.cards, table.observation.size
    suit_of = _indices(weights, "suit_of", (cards,), suits)
    suit_inputs = _indices(weights, "suit_inputs", (suits, None), features)
    card_inputs = _indices(weights, "card_inputs", (cards, None), features)
    table_inputs = _indices(weights, "table_inputs", (None,), features)
    hidden = np.zeros((suits, 0), np.uint32) if hidden is None else hidden
    return Places(suit_of, suit_inputs, card_inputs, table_inputs, hidden, sizes.suit_width, sizes.width)


def policy_layers(weights: Weights, sizes: Sizes, places: Places) -> dict[int, Layer]:
    """By the kernels' numbers for them. Each is a view of the float32 weights."""
    width, depth, suit_width, card_width = sizes
    layers = {SUIT: _layer(weights, "suit", places.suits.shape[1], suit_width, has_bias=False)}
    for index in range(depth):
        inputs = width if index else suit_width + len(places.table)
        layers[FIRST_OF_TRUNK + index] = _layer(weights, f"trunk.{index}", inputs, width)
    matrix, bias = _layer(weights, "context", width, 2 * card_width)
    return layers | {
        SUM: _without_weights(suit_width),
        SHIFT: Layer(matrix[:card_width], bias[:card_width]),
        READOUT: Layer(matrix[card_width:], bias[card_width:]),
        CARD: _layer(weights, "card", places.cards.shape[1] + suit_width, card_width, has_bias=False),
    }


def critic_layers(weights: Weights, sizes: Sizes, places: Places, players: int) -> dict[int, Layer]:
    suit_inputs = places.suits.shape[1] + places.hidden.shape[1]
    return {
        CRITIC_SUIT: _layer(weights, "critic_suit", suit_inputs, sizes.card_width, has_bias=False),
        CRITIC_SUM: _without_weights(sizes.card_width),
        CRITIC_FIRST: _layer(weights, "critic.0", sizes.width + sizes.card_width, sizes.width),
        CRITIC_LAST: _layer(weights, "critic.1", sizes.width, sizes.width),
        VALUE: _layer(weights, "value", sizes.width, players),
    }


def transposed(layers: dict[int, Layer], sizes: Sizes) -> dict[int, Layer]:
    """What leads from each layer's outputs back to those of its inputs that are another layer's outputs."""
    matrices = {number: layer.matrix for number, layer in layers.items() if number not in (SUIT, SUM, CRITIC_SUIT)}
    matrices[FIRST_OF_TRUNK] = matrices[FIRST_OF_TRUNK][:, : sizes.suit_width]
    matrices[CARD] = matrices[CARD][:, -sizes.suit_width :]
    matrices[CRITIC_FIRST], matrices[CRITIC_SUM] = np.split(matrices[CRITIC_FIRST], [sizes.width], axis=1)
    return {number: Layer(matrix.T, _NO_BIAS) for number, matrix in matrices.items()}


def packed(layers: dict[int, Layer]) -> Layers:
    """All the weights in one array."""
    shapes, start = np.zeros((max(layers) + 1, 3), np.int64), 0
    for number, (matrix, _) in layers.items():
        inputs, outputs = matrix.shape[1], len(matrix) + -len(matrix) % LANES
        shapes[number] = start, inputs, outputs
        start += (1 + inputs) * outputs
    result = Layers(aligned_zeros(start), shapes)
    for number, (matrix, bias) in layers.items():
        pack(np.ascontiguousarray(matrix), np.ascontiguousarray(bias), matrix_of(result, number))
    return result


def unpack_into(layers: dict[int, Layer], source: Layers) -> None:
    """The reverse of `packed`."""
    for number, (matrix, bias) in layers.items():
        unpack(matrix_of(source, number), matrix, bias)


def aligned_zeros(size: int) -> Float32s:
    """A vector that straddles one cache line more than it must is a third slower to load."""
    space = np.zeros(size + CACHE_LINE, np.float32)
    offset = -space.ctypes.data % CACHE_LINE // space.itemsize
    return space[offset : offset + size]


_NO_BIAS = np.zeros(0, np.float32)


def _without_weights(outputs: int) -> Layer:
    return Layer(np.zeros((outputs, 0), np.float32), _NO_BIAS)


def _array(weights: Weights, name: str, shape: tuple[int | None, ...], kind: str) -> NDArray[Any]:
    """A stored array, checked. None in `shape` allows any length up to the limit."""
    if name not in weights:
        raise ValueError(f"it lacks the weights {name!r}")
    array = weights[name]
    sizes = zip(array.shape, shape, strict=False)
    fits = all(0 < size <= MAX_INPUTS if wanted is None else size == wanted for size, wanted in sizes)
    if array.ndim != len(shape) or not fits:
        raise ValueError(f"{name!r} has the shape {array.shape}, where its architecture needs {shape}")
    if array.dtype.kind != kind:
        raise ValueError(f"{name!r} has the wrong type, {array.dtype}")
    return array


def _indices(weights: Weights, name: str, shape: tuple[int | None, ...], limit: int) -> Indices:
    indices = _array(weights, name, shape, "i")
    if indices.min() < 0 or indices.max() >= limit:
        raise ValueError(f"{name!r} points outside the observation")
    return np.array(indices, np.uint32, order="C")


def _layer(weights: Weights, name: str, inputs: int, outputs: int, has_bias: bool = True) -> Layer:
    matrix = _array(weights, f"{name}.weight", (outputs, inputs), "f")
    bias = _array(weights, f"{name}.bias", (outputs,), "f") if has_bias else _NO_BIAS
    return Layer(kernel_array(matrix, np.float32), kernel_array(bias, np.float32))
