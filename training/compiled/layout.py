"""Between the optimiser's flat weights and the layout that the network's kernels read, without Python's lock."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glt_env.engine.jit import kernel
from glt_env.networks.sparse_kernels import Float32s, Indices
from glt_env.networks.standard import CompiledNetwork
from glt_env.networks.vector_kernels import LANES, add, load, store


class Layout:
    """One copy of a standard network's weights, which all of a rank's workers read.

    Args:
        arrays: the network's whole state.
        names: those of the arrays that are trained, in the order in which they lie in `flat`.
    """

    def __init__(
        self, network: CompiledNetwork, arrays: Mapping[str, NDArray[Any]], names: list[str], flat: Float32s
    ) -> None:
        # Laying out each weight's number, counted from 1, in place of its value shows where each one goes.
        numbers = np.arange(1, len(flat) + 1, dtype=np.uint32).view(np.float32)
        parts = zip(names, np.split(numbers, np.cumsum([arrays[name].size for name in names])), strict=False)
        self.packed = network._laid_out({**arrays, **{name: part.reshape(arrays[name].shape) for name, part in parts}})
        self._flat, self._laid_out = flat, (self.packed.layers.weights, self.packed.transposed)
        self.sizes = -(-network._table.state.size // 8), network._table.setup.actions, network._table.num_players
        """The bytes of a packed state, the actions and the players."""
        self._numbers = self.packed.layers.weights.view(np.uint32).copy()
        self._places = np.zeros((len(flat) + 1, 2), np.uint32)
        for side, laid_out in enumerate(self._laid_out):
            self._places[laid_out.view(np.uint32), side] = np.arange(len(laid_out))
        self.refresh(0, len(flat))

    def refresh(self, start: int, end: int) -> None:
        """Take over a stretch of the flat weights."""
        _spread(self._flat[start:end], self._places[1 + start :], *self._laid_out)

    def add_up(self, gradients: Float32s, flat: Float32s, share: int, shares: int) -> None:
        """Write one share of the sum of some gradients, [workers, laid out], to `flat`. The first is overwritten."""
        start, end = (len(self._numbers) // LANES * number // shares * LANES for number in (share, share + 1))
        _add_up(gradients, self._numbers, flat, start, end)


@kernel
def _spread(flat: Float32s, places: Indices, weights: Float32s, transposed: Float32s) -> None:
    for number in range(len(flat)):
        weights[places[number, 0]] = flat[number]
        if places[number, 1]:  # a layer that reads flags needs no way back
            transposed[places[number, 1]] = flat[number]


@kernel
def _add_up(gradients: Float32s, numbers: Indices, flat: Float32s, start: int, end: int) -> None:
    for first in range(start, end, LANES):
        if not numbers[first]:  # these lanes are all padding
            continue
        total = load(gradients[0], first)
        for worker in range(1, len(gradients)):
            total = add(total, load(gradients[worker], first))
        store(gradients[0], first, total)
        for at in range(np.uint32(first), np.uint32(first + LANES)):
            if numbers[at]:
                flat[numbers[at] - np.uint32(1)] = gradients[0, at]
