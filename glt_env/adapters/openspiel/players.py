"""OpenSpiel's bots and policies as our agents, and our agents as its policies."""

from collections.abc import Callable, Mapping, Sequence
from typing import Protocol

import numpy as np
import pyspiel
from open_spiel.python import policy as spiel

from ...agents.base import Agent, BatchAgent
from ...agents.policies.policy import Policy
from ...agents.user_code import UserCode
from ...engine.arrays import Integers
from ...engine.bits import Bits
from ...envs.base import TableEnv
from ...networks.network import Logits
from .state import SpielState

StateFrom = Callable[[Bits, int], SpielState]
"""From an observation and a seed to a state that fits it."""


# About 200 MB of answers, and enough for every information state of a nine- or ten-card deck.
MAX_REMEMBERED = 2**19


class Bot(Protocol):
    def step(self, state: pyspiel.State, /) -> int: ...


class BotAgent(BatchAgent):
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

    def _choose_actions(self, observations: Bits, masks: Bits) -> Integers:
        return self._checked_actions([self._card(observation) for observation in observations], masks)

    def _card(self, observation: Bits) -> int:
        state = self._state_from(observation, int(self._kernel_key()))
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


class SpielPolicy(Protocol):
    def action_probabilities(self, state: pyspiel.State, /) -> Mapping[int, float]: ...


class AgentAsPolicy(spiel.Policy):  # type: ignore[misc]
    """OpenSpiel asks about every history, so this remembers the answer for each observation.

    That saves time, and it makes one fixed policy of a search agent, whose move would vary from call to call.
    """

    def __init__(self, game: pyspiel.Game, agent: Agent) -> None:
        sampler = np.random.RandomState(agent.random_stream.integers(2**32))
        super().__init__(game, list(range(game.num_players())), sampler)
        self._agent = agent
        self._answers: dict[bytes, dict[int, float]] = {}

    def action_probabilities(self, state: SpielState, player_id: int | None = None) -> dict[int, float]:
        """The probability of each legal action, for the player on turn."""
        playthrough = state.playthrough
        if playthrough.player < 0 or player_id not in (None, playthrough.player):
            raise ValueError("a policy has probabilities only for the player on turn, once the cards are dealt")
        observations, masks = playthrough.view(playthrough.player)
        key = np.packbits(observations).tobytes()
        if key not in self._answers:
            if len(self._answers) == MAX_REMEMBERED:
                self._answers.clear()
            self._answers[key] = self._ask(observations, masks)
        return dict(self._answers[key])

    def _ask(self, observations: Bits, masks: Bits) -> dict[int, float]:
        cards = np.flatnonzero(masks[0])
        probabilities = self._agent._as_strategy(observations, masks)[0, cards].astype(np.float64)
        probabilities /= probabilities.sum()  # OpenSpiel checks the sum in double precision
        return dict(zip(cards.tolist(), probabilities.tolist(), strict=True))


class PolicyAsAgent(Policy):
    """It samples, because an OpenSpiel policy is a mixed strategy."""

    def __init__(self, env: TableEnv, seed: int | None, policies: Sequence[SpielPolicy], state_from: StateFrom) -> None:
        super().__init__(env, seed, sample=True)
        self._policies, self._state_from = policies, state_from
        self.name = type(policies[0]).__name__

    def logits(self, observations: Bits, masks: Bits) -> Logits:
        probabilities = np.array([self._ask(*row) for row in zip(observations, masks, strict=True)], np.float32)
        with np.errstate(divide="ignore"):
            logits: Logits = np.log(probabilities)
        return logits

    def _ask(self, observation: Bits, mask: Bits) -> list[float]:
        # A policy reads only the information state, so any deal of the unseen cards will do.
        state = self._state_from(observation, 0)
        with UserCode(f"the policy {self.name}"):
            answer = self._policies[state.current_player()].action_probabilities(state)
        probabilities = [answer.get(card, 0.0) if legal else 0.0 for card, legal in enumerate(mask)]
        if not (min(probabilities) >= 0 and abs(sum(probabilities) - 1) < 1e-3):
            raise ValueError(
                f"The policy {self.name} gave {answer}, but its probabilities must sum to 1 over the legal actions, "
                f"{np.flatnonzero(mask).tolist()}."
            )
        return probabilities
