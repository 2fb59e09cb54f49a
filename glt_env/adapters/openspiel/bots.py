"""OpenSpiel's bots as our agents."""

from collections.abc import Callable, Sequence
from typing import Protocol

import pyspiel

from ...agents.base import Actions, Agent
from ...agents.user_code import UserCode
from ...engine.bits import Bits
from ...envs.base import TableEnv
from .state import SpielState

StateFrom = Callable[[Bits, int], SpielState]
"""From an observation and a seed to a state that fits it."""


class Bot(Protocol):
    def step(self, state: pyspiel.State, /) -> int: ...


class BotAgent(Agent):
    """Each decision gets a new state that fits the observation, so even a bot that peeks learns nothing."""

    def __init__(self, env: TableEnv, seed: int | None, bots: Sequence[Bot], state_from: StateFrom) -> None:
        super().__init__(env, seed)
        if any(isinstance(bot, pyspiel.MCTSBot | pyspiel.ISMCTSBot) for bot in bots):
            raise ValueError(
                "OpenSpiel's C++ search bots crash the process on any game written in Python. "
                "Use those in open_spiel.python.algorithms instead."
            )
        self._bots, self._state_from = bots, state_from
        self.name = type(bots[0]).__name__

    def choose_cards(self, observations: Bits, masks: Bits) -> Actions:
        return self.checked_cards([self._card(observation) for observation in observations], masks)

    def _card(self, observation: Bits) -> int:
        state = self._state_from(observation, int(self.kernel_key()))
        player = state.current_player()
        bot = self._bots[player]
        if not _can_move(bot, state):
            raise ValueError(
                f"The bot {self.name} is bound to another player, but it is player {player}'s turn. Give as_agent a "
                f"list of one bot for each player, in order: [make_bot(player) for player in range({len(self._bots)})]."
            )
        with UserCode(f"the bot {self.name}"):
            return bot.step(state)


def _can_move(bot: pyspiel.Bot, state: SpielState) -> bool:
    """Most bots are made for one player, and the C++ ones crash the process when asked to move for another."""
    if type(bot) is pyspiel.Bot:
        # A C++ bot does not tell its player, but its policy is empty on the others' turns.
        return not bot.provides_policy() or bool(bot.get_policy(state))
    player_id = getattr(bot, "player_id", None)
    return not callable(player_id) or player_id() == state.current_player()
