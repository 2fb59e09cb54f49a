"""What one player knows of an OpenSpiel state, as a tensor and as text."""

from typing import Any

import numpy as np
import pyspiel

from ..._checks import whole_number
from ...envs.aec import Env
from ...envs.base import observations_of
from ...games.core.bits import Bits
from ...games.core.cards import members
from .state import CHANCE, SpielState


class Observer:
    """An observation is that of `glt_env.env`. An information state adds the player and the earlier hands.

    Players see their cards when the deal is complete. Until then, the observation is all zeros.
    """

    def __init__(self, env: Env, kind: Any, params: dict[str, Any] | None) -> None:
        if params:
            raise ValueError(f"these games take no observation parameters, not {params}")
        if kind and not (kind.public_info and kind.private_info == pyspiel.PrivateInfoType.SINGLE_PLAYER):
            raise ValueError("these games offer one view only: the public cards together with one player's own")
        self._env, self._recalls = env, bool(kind and kind.perfect_recall)
        shapes = {name: field.shape for name, field in env.observation_fields.items()}
        self._size = env._table.observation.size
        # An earlier hand needs only its history, which ends where the derived fields start.
        self._history_size = env.observation_fields[env.observation_groups["position"][-1]].slice.stop
        if self._recalls:
            shapes["player"] = (env.num_players,)
            if env.num_hands > 1:
                shapes["earlier_hands"] = (env.num_hands - 1, self._history_size)
        ends = np.cumsum([np.prod(shape) for shape in shapes.values()])
        self.tensor = np.zeros(ends[-1], np.float32)
        pieces = np.split(self.tensor, ends[:-1])
        self.dict = {name: piece.reshape(shape) for (name, shape), piece in zip(shapes.items(), pieces, strict=True)}

    def set_from(self, state: SpielState, player: int) -> None:
        player = self._checked(player)
        self.tensor.fill(0)
        if state.current_player() != CHANCE:
            self.tensor[: self._size] = self._observation(state, player)
        if not self._recalls:
            return
        self.dict["player"][player] = 1
        earlier = state._finished_rows()
        earlier = earlier[earlier["hands_left"] > 1]  # the last hand stays in the observation itself
        if len(earlier):
            observations, _ = observations_of(self._env._table, earlier, np.full(len(earlier), player, np.int64))
            self.dict["earlier_hands"][earlier["hands_done"]] = observations[:, : self._history_size]

    def string_from(self, state: SpielState, player: int) -> str:
        player = self._checked(player)
        if self._recalls:
            rows, names = state._hands_seen(), self._env.card_names
            dealt = (rows["hands"] | rows["played_by"])[:, player]
            hands = ["holding " + " ".join(names[card] for card in members(cards)) for cards in dealt]
            return f"player_{player}" + state._log.format(*hands)
        if state.current_player() == CHANCE:
            return "The cards are being dealt."
        return self._env.describe(self._observation(state, player))

    def _observation(self, state: SpielState, player: int) -> Bits:
        observation: Bits = observations_of(self._env._table, state._games, np.array([player], np.int64))[0][0]
        return observation

    def _checked(self, player: int) -> int:
        return whole_number("player", player, 0, self._env.num_players - 1)
