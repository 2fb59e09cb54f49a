"""The standard network's policy, in NumPy. `training/model.py` is its twin in torch, and explains the design."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._checks import whole_number
from ...games.core.bits import Bits
from ...games.table import Table
from .file import PolicyFile
from .network import Network

MAX_WIDTH, MAX_DEPTH, MAX_INPUTS = 4096, 16, 4096

Floats = NDArray[np.float32]


class SuitNetwork(Network):
    def __init__(self, file: PolicyFile, table: Table) -> None:
        width, suit_width, card_width = (
            whole_number(f"its network's {name}", file.architecture.get(name), 1, MAX_WIDTH)
            for name in ("width", "suit_width", "card_width")
        )
        depth = whole_number("its network's depth", file.architecture.get("depth"), 1, MAX_DEPTH)
        self._stored, features = file.weights, table.observation.size
        suits, cards = len(table.description.suits), table.setup.cards
        self._suit_of = self._indices("suit_of", (cards,), suits)
        self._suit_inputs = self._indices("suit_inputs", (suits, None), features)
        self._card_inputs = self._indices("card_inputs", (cards, None), features)
        self._table_inputs = self._indices("table_inputs", (None,), features)
        self._suit = self._matrix("suit", self._suit_inputs.shape[1], suit_width)
        inputs = [suit_width + len(self._table_inputs)] + [width] * (depth - 1)
        self._trunk = [self._layer(f"trunk.{index}", size, width) for index, size in enumerate(inputs)]
        self._context = self._layer("context", width, 2 * card_width)
        self._card = self._matrix("card", self._card_inputs.shape[1] + suit_width, card_width)

    def logits(self, observations: Bits, masks: Bits) -> Floats:
        rows = observations.take(self._suit_inputs.ravel(), axis=1).reshape(-1, self._suit_inputs.shape[1])
        suits = _relu(rows.astype(np.float32) @ self._suit).reshape(len(observations), len(self._suit_inputs), -1)
        hidden: Floats = np.concatenate([suits.sum(axis=1), observations.take(self._table_inputs, axis=1)], axis=1)
        for layer in self._trunk:
            hidden = _relu(_apply(layer, hidden))
        game, card = masks.nonzero()
        flags = observations.ravel().take(self._card_inputs[card] + (game * observations.shape[1])[:, None])
        cards = np.concatenate([flags, suits[game, self._suit_of[card]]], axis=1) @ self._card
        shift, readout = np.split(_apply(self._context, hidden)[game], 2, axis=1)
        cards += shift
        logits = np.zeros(masks.shape, np.float32)
        logits[game, card] = np.einsum("ij,ij->i", _relu(cards), readout)
        return logits

    def _array(self, name: str, shape: tuple[int | None, ...], kind: str) -> NDArray[Any]:
        """A stored array, checked. None in `shape` allows any length up to the limit."""
        if name not in self._stored:
            raise ValueError(f"it lacks the weights {name!r}")
        array = self._stored[name]
        sizes = zip(array.shape, shape, strict=False)
        if array.ndim != len(shape) or not all(0 < n <= MAX_INPUTS if want is None else n == want for n, want in sizes):
            raise ValueError(f"{name!r} has the shape {array.shape}, where its architecture needs {shape}")
        if array.dtype.kind != kind:
            raise ValueError(f"{name!r} has the wrong type, {array.dtype}")
        return array

    def _indices(self, name: str, shape: tuple[int | None, ...], limit: int) -> NDArray[np.int64]:
        indices = self._array(name, shape, "i").astype(np.int64)
        if indices.min() < 0 or indices.max() >= limit:
            raise ValueError(f"{name!r} points outside the observation")
        return indices

    def _matrix(self, name: str, inputs: int, outputs: int) -> Floats:
        return np.array(self._array(f"{name}.weight", (outputs, inputs), "f").T, np.float32, order="C")

    def _layer(self, name: str, inputs: int, outputs: int) -> tuple[Floats, Floats]:
        return self._matrix(name, inputs, outputs), self._array(f"{name}.bias", (outputs,), "f").astype(np.float32)


def _apply(layer: tuple[Floats, Floats], inputs: Floats) -> Floats:
    outputs: Floats = inputs @ layer[0]
    outputs += layer[1]
    return outputs


def _relu(values: Floats) -> Floats:
    return np.maximum(values, 0, out=values)
