"""An OpenSpiel bot as one of our agents."""

from typing import TYPE_CHECKING, Any

import numpy as np

from ...agents.base import Actions, Agent, require_legal_cards
from ...envs.illegal import refusal
from ...games.core.bits import Bits
from .state import state_like

if TYPE_CHECKING:
    from .game import SpielGame


class BotAgent(Agent):
    """Each decision gets a new state that fits the observation, so even a bot that peeks learns nothing."""

    def __init__(self, game: "SpielGame", bot: Any, seed: int | None) -> None:
        super().__init__(game._env, seed)
        players = self._table.num_players
        self._game, self._bots = game, list(bot) if isinstance(bot, list | tuple) else [bot] * players
        if len(self._bots) != players or not all(hasattr(each, "step") for each in self._bots):
            raise ValueError(f"expected an OpenSpiel bot, with step(state), or a list of {players}, not {bot!r}")
        self.name = type(self._bots[0]).__name__

    def _choose(self, observations: Bits, masks: Bits) -> Actions:
        require_legal_cards(masks)
        return np.array([self._card(observation) for observation in observations], np.int64)

    def _card(self, observation: Bits) -> int:
        state = state_like(self._game, observation, int(self._key()))
        row, legal = state._games.copy()[0], state.legal_actions()
        card = self._bots[state.current_player()].step(state)
        if card not in legal:
            raise refusal(self._table, row, card, f"The bot {self.name} chose an illegal card. ")
        return int(card)
