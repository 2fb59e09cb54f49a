"""A worker's share of a gradient: the memory that `loss_kernels.py` works on."""

import numpy as np

from glt_env.engine.arrays import Integers
from glt_env.engine.jit import entry_point
from glt_env.networks.layer_kernels import BLOCK
from glt_env.networks.sparse_kernels import Float32s
from glt_env.networks.standard import ROWS_A_CALL

from .layout import Layout
from .loss_kernels import METRICS, Block, Samples, Sums, Terms, add_gradient


class Share:
    """`gradient` is this worker's own, and lies as the laid-out weights do."""

    def __init__(self, layout: Layout, gradient: Float32s) -> None:
        packed, (state_bytes, actions, players) = layout.packed, layout.sizes
        states, masks = np.zeros((BLOCK, state_bytes), np.uint8), np.zeros((BLOCK, actions), np.int8)
        logits, values = np.zeros((BLOCK, actions), np.float32), np.zeros((BLOCK, players), np.float32)
        legal, chances = np.zeros(actions + 1, np.int64), np.zeros(actions, np.float32)
        block = Block(states, masks, logits, values, legal, chances, packed.new_work(), packed.new_work())
        self._network = packed.layers, packed.transposed, block, gradient
        examples = Samples(states, masks, legal, logits, chances, values, logits), legal, chances, 0, 0, Terms(0.0, 0)
        self._add_gradient = entry_point(add_gradient, *examples, *self._network, np.zeros(1))

    def take(self, samples: Samples, rows: Integers, weights: Float32s, terms: Terms) -> Sums:
        """Make `gradient` that of the rows' weighted mean loss, and return the mean of each of `METRICS`."""
        means = np.zeros(len(METRICS))
        for first in range(0, len(rows), ROWS_A_CALL):
            self._add_gradient(samples, rows, weights, first, first + ROWS_A_CALL, terms, *self._network, means)
        return means
