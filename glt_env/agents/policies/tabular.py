"""The kind of policy file that `solve` writes: a table with a row for each information state that offers a choice."""

import copy
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ...engine.bits import Bits
from ...games.table import Table
from ...networks.file import PolicyFile
from ...networks.network import Logits, Network
from ...solvers.cfr import StrategyTable
from ...worlds.grouping_kernels import views
from ..base import checked_positions
from ..draws import random_turns

KIND, VERSION = "tabular", 1
HANDS_TO_TRY = 4096


class TabularNetwork(Network):
    """It looks up what the player has seen of the current hand, so it plays any hand of a game, from any seat."""

    needs_features = False
    samples_by_default = True

    def __init__(self, file: PolicyFile, table: Table) -> None:
        version = file.architecture.get("version")
        if version != VERSION:
            raise ValueError(f"its table has version {version!r}, and this release reads version {VERSION}")
        keys, probabilities = file.weights.get("keys"), file.weights.get("probabilities")
        if keys is None or keys.dtype != np.int64 or keys.ndim != 1 or (keys[1:] <= keys[:-1]).any():
            raise ValueError("its 'keys' must be 64-bit integers in ascending order")
        shape = (len(keys), table.setup.most_choices)
        if probabilities is None or probabilities.dtype != np.float32 or probabilities.shape != shape:
            raise ValueError(f"its 'probabilities' must be 32-bit floats with the shape {shape}")
        if (probabilities < 0).any() or not np.allclose(probabilities.sum(axis=1), 1, atol=1e-3):
            raise ValueError("its 'probabilities' must be zero or more, and sum to 1 in each row")
        self._strategy = StrategyTable(keys, probabilities)
        self._table = table

    def at(self, table: Table) -> Self:
        moved = copy.copy(self)
        moved._table = table
        return moved

    def has_every_choice(self) -> bool:
        """Whether its rows fit the choices in some thousands of random hands."""
        return self._look_up(*random_turns(self._table, HANDS_TO_TRY)) is not None

    def logits(self, observations: Bits, masks: Bits) -> Logits:
        if (probabilities := self._look_up(observations, masks)) is None:
            raise ValueError(
                "this tabular policy has no row for an observation. Make it again with glt_env.solve, and with this "
                "game's options, num_hands included."
            )
        return logits_of(probabilities)

    def _look_up(self, observations: Bits, masks: Bits) -> NDArray[np.float32] | None:
        """None if a choice has no row, or a row for more actions than are legal."""
        keys, choices = views(checked_positions(self._table, observations, masks))
        probabilities, _ = self._strategy.look_up(keys, masks != 0)
        has_a_choice = choices > 1
        if (probabilities[has_a_choice].sum(axis=1) < 0.998).any():
            return None
        return np.where(has_a_choice[:, None], probabilities, masks)


def logits_of(probabilities: NDArray[np.floating]) -> Logits:
    """Finite logarithms. A card with no probability gets one so low that the softmax gives exactly zero again."""
    impossible = np.full(probabilities.shape, -1e4, np.float32)
    return np.asarray(np.log(probabilities, out=impossible, where=probabilities > 0))
