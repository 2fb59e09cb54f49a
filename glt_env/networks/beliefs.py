"""Where the unseen cards are likely to lie, as a small network has learned it (Solinas et al., arXiv:1903.09604)."""

import numpy as np

from ..engine.arrays import Floats
from ..engine.bits import Bits
from .file import PolicyFile

KIND = "beliefs"
MOST_LOG_ODDS = 4.0
"""So that no world is ruled out for a player who is unlike those that it learned from."""


class BeliefNetwork:
    """It reads each suit with the same weights. `tools/train_beliefs.py` trains its twin in torch."""

    def __init__(self, file: PolicyFile) -> None:
        self._by_suit, self._by_table = file.weights["suit_inputs"], file.weights["table_inputs"]
        self._places = file.weights["places"]
        self._arrays = {name: array.astype(np.float32) for name, array in file.weights.items()}

    def weights(self, observation: Bits) -> Floats:
        """[players + 1, cards], as `redeal` takes them."""
        from_table = self._layer("table", observation[self._by_table]).reshape(len(self._by_suit), -1)
        suits = np.maximum(self._layer("suit", observation[self._by_suit]) + from_table, 0)  # [suits, width]
        mixed = np.maximum(self._layer("own", suits) + self._layer("others", suits.mean(axis=0)), 0)
        logits = self._layer("holders", mixed).ravel()[self._places].clip(-MOST_LOG_ODDS, MOST_LOG_ODDS)
        return np.vstack([np.ones(logits.shape[1]), np.exp(logits)])

    def _layer(self, name: str, inputs: Bits | Floats) -> Floats:
        return np.asarray(inputs @ self._arrays[f"{name}.weight"].T + self._arrays[f"{name}.bias"])
