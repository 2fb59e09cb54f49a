"""A worker's share of a gradient: the memory that `loss_kernels.py` works on."""

import numpy as np

from glt_env.engine.arrays import Integers
from glt_env.networks.layer_kernels import BLOCK
from glt_env.networks.sparse_kernels import Float32s
from glt_env.networks.standard import ROWS_A_CALL

from .layout import Layout
from .loss_kernels import METRICS, Block, Samples, Terms, add_gradient


class Share:
    """`gradient` is this worker's own, and lies as the laid-out weights do."""

    def __init__(self, layout: Layout, gradient: Float32s) -> None:
        packed, (state_bytes, actions, players) = layout.packed, layout.sizes
        states, masks = np.zeros((BLOCK, state_bytes), np.uint8), np.zeros((BLOCK, actions), np.int8)
        logits, values = np.zeros((BLOCK, actions), np.float32), np.zeros((BLOCK, players), np.float32)
        legal, chances = np.zeros(actions + 1, np.int64), np.zeros(actions, np.float32)
        block = Block(states, masks, logits, values, legal, chances, packed.new_work(), packed.new_work())
        self._network, self._gradient = (packed.layers, packed.transposed, block), gradient
        # With no rows, so that a first start compiles now.
        self.take(Samples(states, masks, legal, logits, chances, values), legal[:0], chances[:0], Terms(0.0, False))

    def take(self, samples: Samples, rows: Integers, weights: Float32s, terms: Terms) -> dict[str, float]:
        """Make `gradient` that of the rows' weighted mean loss, and return the mean of each metric."""
        sums, count = np.zeros(len(METRICS)), max(len(rows), 1)
        self._gradient.fill(0)
        for some in (slice(start, start + ROWS_A_CALL) for start in range(0, count, ROWS_A_CALL)):
            add_gradient(samples, rows[some], weights[some] / count, terms, *self._network, self._gradient, sums)
        return dict(zip(METRICS, (sums / count).tolist(), strict=True))
