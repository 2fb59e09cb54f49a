"""Agents with memory, and the copies of them that sit at each seat of each game."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NoReturn, cast

import numpy as np
from numpy.typing import ArrayLike

from .._checks import as_integer
from ..engine.arrays import Flags, Integers
from ..engine.bits import Bits
from ..envs.aec import Env
from ..envs.base import EnvLike, simulator_of
from ..envs.simulator import OneGame, Simulator
from ..games.views import Detail
from .base import Agent, Observation, act_on_each, ask_for_actions, users_code
from .copying import Copier


class StatefulAgent(Agent, ABC):
    """An agent that remembers the game that it is playing, for example to model the other players.

    In matches and in the Gymnasium environments, each seat of each game gets a deep copy of its own, so no memory
    passes between seats or games. Copies share only our own agents, random generators, read-only arrays, frozen torch
    parameters, and what cannot be copied, such as an open file. The exact measures, search and training pools refuse
    such an agent, since they ask about positions out of their order.
    """

    def begin_game(self) -> None:
        """Called on a seat's own copy, before its game's first move."""

    @abstractmethod
    def act(self, observation: Observation) -> int:
        """The action to take. It is called on each of the seat's turns, those with only one legal action included."""

    def end_hand(self, observation: Observation) -> None:
        """Called with the seat's view of a finished hand: its last move made, the totals updated and an empty mask."""

    def before_step(self, env: EnvLike, player: str, action: int) -> None:
        """In an AEC loop of your own, call this before every `env.step(action)`, whoever's move that is.

        It calls `end_hand` if the action finishes a hand. `player` is this agent's seat, such as "player_0".
        """
        game = cast(Env, getattr(env, "unwrapped", env))
        Seats({0: {game.possible_agents.index(player): self}}).before_step(simulator_of(game), [action])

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

    def __init__(self, copies: dict[int, dict[int, StatefulAgent]] | None = None) -> None:
        self._copies = copies or {}  # by game, and then by seat

    def __bool__(self) -> bool:
        return bool(self._copies)

    def begin(self, agent: Agent, games: ArrayLike, players: ArrayLike) -> None:
        """If the agent has a memory, seat a fresh copy of it in each of these games, as that player."""
        if isinstance(agent, StatefulAgent):
            copier = Copier(agent)
            for game, seat in np.column_stack([games, players]).tolist():
                twin = self._copies.setdefault(game, {})[seat] = copier.copy()
                with users_code(twin):
                    twin.reseed(int(agent._kernel_key()))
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
        known = range(games.table.setup.actions)
        numbers = np.array([number if number in known else -1 for number in map(as_integer, actions)], np.int64)
        legal = (numbers >= 0) & games.table.legal_masks(games.rows)[np.arange(len(games)), numbers]
        # Only the rules know when a hand ends, and a step deals the next one at once. So the move is tried in a copy.
        trial = Simulator(games.table, games.rows.copy(), games.deals)
        ending = trial.step(numbers, legal if active is None else legal & active, detail=Detail.NONE).hand_done
        for game in np.flatnonzero(ending).tolist():
            for seat, agent in self._copies.get(game, {}).items():
                finished = OneGame(games.table, games.rows.take([game])).after(int(numbers[game]))
                act_on_each(agent, agent.end_hand, *finished.observe(np.array([seat], np.int64), agent._detail))
