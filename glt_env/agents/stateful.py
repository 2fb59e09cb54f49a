"""Agents with memory, and the copies of them that sit at each seat of each game."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NoReturn, cast

import numpy as np
from numpy.typing import ArrayLike

from .._checks import as_integer
from ..engine.arrays import Flags, Integers
from ..engine.bits import Bits
from ..engine.row import legal_actions
from ..envs.aec import Env
from ..envs.base import EnvLike, simulator_of
from ..envs.simulator import OneGame, Simulator
from .base import Agent, Observation, act_on_each, ask_for_actions, users_code


class StatefulAgent(Agent, ABC):
    """An agent that remembers the game that it is playing, for example to model the other players.

    In matches and in the Gymnasium environments, each seat of each game gets a shallow copy of its own. So make the
    memory in `begin_game`, and none passes between seats or games. The exact measures, search and training pools
    refuse such an agent, since they ask about positions out of their order.
    """

    def begin_game(self) -> None:
        """Called on a seat's own copy, before its game's first move."""

    @abstractmethod
    def act(self, observation: Observation) -> int:
        """The action to take. It is called on each of the seat's turns, those with only one legal action included."""

    def end_hand(self, observation: Observation) -> None:
        """Called with the seat's view of a finished hand: every trick played, the totals updated and an empty mask."""

    def before_step(self, env: EnvLike, player: str, action: int) -> None:
        """In an AEC loop of your own, call this before every `env.step(action)`, whoever's move that is.

        It calls `end_hand` if the action finishes a hand. `player` is this agent's seat, such as "player_0".
        """
        game = cast(Env, getattr(env, "unwrapped", env))
        _end_hand(simulator_of(game), 0, action, {game.possible_agents.index(player): self})

    def act_batch(self, observations: ArrayLike, masks: ArrayLike) -> NoReturn:
        """Refused, since the rows would share one memory."""
        self._refuse("play several games or seats at once, as a training pool needs")

    def action_probabilities(self, observations: ArrayLike, masks: ArrayLike) -> NoReturn:
        """Refused, since they depend on its memory."""
        self._refuse("give probabilities for any observation, as search, mixtures and the exact measures need")

    def _refuse(self, task: str) -> NoReturn:
        raise ValueError(
            f"{self.name} is a StatefulAgent, whose moves depend on what it remembers of one seat's game. So it cannot "
            f"{task}. It can play in matches, evaluations, tournaments, glt play and the Gymnasium environments."
        )


class Seats:
    """Asks agents for their moves in a batch of games. It is true while it holds copies of stateful ones."""

    def __init__(self) -> None:
        self._copies: dict[int, dict[int, StatefulAgent]] = {}  # by game, and then by seat

    def __bool__(self) -> bool:
        return bool(self._copies)

    def begin(self, agent: Agent, games: ArrayLike, players: ArrayLike) -> None:
        """If the agent has a memory, seat a fresh copy of it in each of these games, as that player."""
        if isinstance(agent, StatefulAgent):
            for game, seat in np.column_stack([games, players]).tolist():
                twin = self._copies.setdefault(game, {})[seat] = agent._with_seed(int(agent._kernel_key()))
                with users_code(twin):
                    twin.begin_game()

    def leave(self, games: Integers) -> None:
        for game in games.tolist():
            self._copies.pop(game, None)

    def act(self, agent: Agent, games: ArrayLike, players: ArrayLike, observations: Bits, masks: Bits) -> Integers:
        """The agent's actions, or its copies', for its turns in these games as these players."""
        if not isinstance(agent, StatefulAgent):
            return ask_for_actions(agent, observations, masks)
        actions = np.empty(len(masks), np.int64)
        for row, (game, seat) in enumerate(np.column_stack([games, players]).tolist()):
            twin, mask = self._copies[game][seat], masks[row : row + 1]
            answers = act_on_each(twin, twin.act, twin._in_own_layout(observations[row : row + 1]), mask)
            actions[row] = twin._checked_actions(answers, mask)[0]
        return actions

    def before_step(self, games: Simulator, actions: Sequence[object] | Integers, active: Flags | None = None) -> None:
        """Call `end_hand` in each game whose hand is about to be finished by a legal action."""
        if not self._copies:
            return
        in_last_trick = games.rows["tricks_done"] == games.table.setup.hand_size - 1
        for game in np.flatnonzero(in_last_trick if active is None else in_last_trick & active).tolist():
            if game in self._copies:
                _end_hand(games, game, actions[game], self._copies[game])


def _end_hand(games: Simulator, game: int, action: object, agents: dict[int, StatefulAgent]) -> None:
    """A step deals the next hand at once, so the finished one is seen in a copy of the game."""
    before, number = OneGame(games.table, games.rows.take([game])), as_integer(action)
    if before.over or number is None or number not in legal_actions(before.row):
        return
    after = before.after(number)
    if after.row["tricks_done"] == games.table.setup.hand_size:
        for seat, agent in agents.items():
            observations, masks = after.observe(np.array([seat], np.int64), agent._detail)
            act_on_each(agent, agent.end_hand, observations, masks)
