"""The standard network's policy, without torch. `training.SuitNetwork` is its twin, and explains the design."""

import numpy as np

from ..engine.bits import Bits
from ..games.table import Table
from . import suit_kernels
from .file import PolicyFile
from .network import Logits, Network
from .suit_scratch import Room, work_for
from .suit_weights import Sizes, checked_places, packed, policy_layers

ROWS_A_CALL = 4096
"""Python can act on Ctrl-C only between compiled calls."""


class SuitNetwork(Network):
    def __init__(self, file: PolicyFile, table: Table) -> None:
        sizes = Sizes.of(file.architecture)
        self._places = checked_places(file.weights, sizes, table)
        self._layers = packed(policy_layers(file.weights, sizes, self._places))
        self._room = Room.of(self._places, self._layers)

    def logits(self, observations: Bits, masks: Bits) -> Logits:
        return self._forward(observations, masks, least_legal=1)

    def logits_of_choices(self, observations: Bits, masks: Bits) -> Logits:
        return self._forward(observations, masks, least_legal=2)

    def _forward(self, observations: Bits, masks: Bits, least_legal: int) -> Logits:
        logits, work = np.zeros(masks.shape, np.float32), work_for(self._room)
        for start in range(0, len(masks), ROWS_A_CALL):
            rows = slice(start, start + ROWS_A_CALL)
            inputs = observations[rows], masks[rows], least_legal
            suit_kernels.policy(*inputs, self._places, self._layers, work, logits[rows])
        return logits
