"""The standard network's policy, without torch. `training.SuitNetwork` is its twin, and explains the design."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._checks import whole_number
from ...games.core.bits import Bits
from ...games.table import Table
from . import suit_kernels
from .file import PolicyFile
from .network import Logits, Network
from .suit_kernels import Float32s, Indices
from .vector_kernels import LANES

MAX_WIDTH, MAX_DEPTH, MAX_INPUTS = 4096, 16, 4096
ROWS_A_CALL = 4096
"""Python can act on Ctrl-C only between compiled calls."""
CACHE_LINE = 64


class Layer(NamedTuple):
    matrix: Float32s
    """[inputs, outputs]"""
    bias: Float32s
    """[outputs]"""


class SuitNetwork(Network):
    """Checks a file's weights, and lays them out for `suit_kernels.forward`."""

    def __init__(self, file: PolicyFile, table: Table) -> None:
        width, suit_width, card_width = (
            whole_number(f"its network's {name}", file.architecture.get(name), 1, MAX_WIDTH)
            for name in ("width", "suit_width", "card_width")
        )
        depth = whole_number("its network's depth", file.architecture.get("depth"), 1, MAX_DEPTH)
        suits, cards, features = len(table.description.suits), table.setup.cards, table.observation.size
        suit_of = _indices(file, "suit_of", (cards,), suits)
        suit_inputs = _indices(file, "suit_inputs", (suits, None), features)
        card_inputs = _indices(file, "card_inputs", (cards, None), features)
        table_inputs = _indices(file, "table_inputs", (None,), features)

        suit = _layer(file, "suit", suit_inputs.shape[1], suit_width, has_bias=False)
        first = _layer(file, "trunk.0", suit_width + len(table_inputs), width)
        later = [_layer(file, f"trunk.{index}", width, width) for index in range(1, depth)]
        context = _layer(file, "context", width, 2 * card_width)
        card = _layer(file, "card", card_inputs.shape[1] + suit_width, card_width, has_bias=False)

        # The kernel reads whole vectors, so a part that follows another must start at a multiple of LANES.
        first = Layer(_with_gap(first.matrix, suit_width, axis=0), first.bias)
        context = Layer(_with_gap(context.matrix, card_width, axis=1), _with_gap(context.bias, card_width, axis=0))
        from_flags, from_suit = (Layer(part, card.bias) for part in np.split(card.matrix, [card_inputs.shape[1]]))
        weights, layers = _packed([suit, context, from_suit, from_flags, first, *later])
        self._parameters: tuple[Any, Any, Any, Any, Any, Any]  # arrays, whose types the kernel states
        self._parameters = weights, layers, suit_of, suit_inputs, card_inputs, table_inputs
        self._work_shape = suit_kernels.FIRST_SUIT + suits, int(layers[:, suit_kernels.INPUTS :].max())

    def logits(self, observations: Bits, masks: Bits) -> Logits:
        return self._forward(observations, masks, skip_forced=False)

    def logits_of_choices(self, observations: Bits, masks: Bits) -> Logits:
        return self._forward(observations, masks, skip_forced=True)

    def _forward(self, observations: Bits, masks: Bits, skip_forced: bool) -> Logits:
        logits = np.zeros(masks.shape, np.float32)
        work, active = np.empty(self._work_shape, np.float32), np.empty(self._work_shape[1], np.uint32)
        for start in range(0, len(masks), ROWS_A_CALL):
            rows = slice(start, start + ROWS_A_CALL)
            inputs = observations[rows], masks[rows], skip_forced
            suit_kernels.forward(*inputs, *self._parameters, work, active, logits[rows])
        return logits


def _array(file: PolicyFile, name: str, shape: tuple[int | None, ...], kind: str) -> NDArray[Any]:
    """A stored array, checked. None in `shape` allows any length up to the limit."""
    if name not in file.weights:
        raise ValueError(f"it lacks the weights {name!r}")
    array = file.weights[name]
    sizes = zip(array.shape, shape, strict=False)
    fits = all(0 < size <= MAX_INPUTS if wanted is None else size == wanted for size, wanted in sizes)
    if array.ndim != len(shape) or not fits:
        raise ValueError(f"{name!r} has the shape {array.shape}, where its architecture needs {shape}")
    if array.dtype.kind != kind:
        raise ValueError(f"{name!r} has the wrong type, {array.dtype}")
    return array


def _indices(file: PolicyFile, name: str, shape: tuple[int | None, ...], limit: int) -> Indices:
    indices = _array(file, name, shape, "i")
    if indices.min() < 0 or indices.max() >= limit:
        raise ValueError(f"{name!r} points outside the observation")
    return np.array(indices, np.uint32, order="C")


def _layer(file: PolicyFile, name: str, inputs: int, outputs: int, has_bias: bool = True) -> Layer:
    matrix = _array(file, f"{name}.weight", (outputs, inputs), "f").T
    bias = _array(file, f"{name}.bias", (outputs,), "f") if has_bias else np.zeros(outputs)
    return Layer(matrix.astype(np.float32), bias.astype(np.float32))


def _with_gap(array: Float32s, size: int, axis: int) -> Float32s:
    """With zeros after the first `size` entries of an axis, up to a multiple of LANES."""
    return np.insert(array, np.full(-size % LANES, size), 0, axis=axis)


def _packed(layers: list[Layer]) -> tuple[Float32s, NDArray[np.int64]]:
    """All the weights in one array, and each layer's start, inputs and outputs."""
    blocks, places, start = [], [], 0
    for matrix, bias in layers:
        inputs, outputs = (size + -size % LANES for size in matrix.shape)
        padded = np.zeros((1 + inputs, outputs), np.float32)
        padded[: 1 + len(matrix), : len(bias)] = np.vstack([bias, matrix])
        blocks.append(padded.reshape(1 + inputs, -1, LANES).swapaxes(0, 1).ravel())
        places.append((start, inputs, outputs))
        start += padded.size
    # A vector that straddles one cache line more than it must is a third slower to load.
    space = np.empty(start + CACHE_LINE, np.float32)
    offset = -space.ctypes.data % CACHE_LINE // space.itemsize
    return np.concatenate(blocks, out=space[offset : offset + start]), np.array(places, np.int64)
