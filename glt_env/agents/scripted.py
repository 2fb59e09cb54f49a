"""`random` and `heuristic`. The rules of thumb are beside each game."""

import numpy as np
from numpy.typing import ArrayLike

from ..engine.arrays import Integers
from ..engine.bits import Bits
from ..envs.base import EnvLike
from ..envs.trial import prepare_heuristic
from ..games.table import Table
from ..games.views import Detail
from . import kernels
from .base import BatchAgent, Probabilities, plays_as_built


def scripted_agents(table: Table) -> list[str]:
    """The game's opponents that need no policy and no search, the weakest first."""
    return ["random", "heuristic"] if table.description.has_heuristic else ["random"]


class RandomAgent(BatchAgent):
    """Takes each legal action with the same chance."""

    thread_safe = True
    needs_features = False
    _least_detail = Detail.NONE
    _repeatable = _can_transfer = True

    def _choose_actions(self, observations: Bits, masks: Bits) -> Integers:
        actions = np.empty(len(masks), np.int64)
        kernels.random_actions(masks.reshape(-1), self.game_table.setup.cards, self._kernel_key(), actions)
        return actions

    def action_probabilities(self, observations: ArrayLike, masks: ArrayLike) -> Probabilities:
        if not plays_as_built(self):
            return super().action_probabilities(observations, masks)
        legal = self._checked_turns(observations, masks)[1]
        return np.asarray(legal / legal.sum(axis=1, keepdims=True), np.float32)


class HeuristicAgent(BatchAgent):
    """Plays by the game's rules of thumb."""

    thread_safe = True
    needs_features = False
    _repeatable = True

    def __init__(self, env: EnvLike, seed: int | None = None) -> None:
        super().__init__(env, seed)
        if not self.game_table.description.has_heuristic:
            raise ValueError(f"{self.game_table} has no heuristic. Use random, pimc or ismcts, or train a policy.")

    def _choose_actions(self, observations: Bits, masks: Bits) -> Integers:
        prepare_heuristic(self.game_table)
        actions = np.empty(len(masks), np.int64)
        mismatch = kernels.heuristic_actions(observations, masks.reshape(-1), self.game_table.rows(2), actions)
        if mismatch >= 0:
            raise ValueError(f"mask {mismatch} does not belong to observation {mismatch} at {self.game_table}")
        return actions
