"""Duplicate play: every game's deals are played once with the lineup in each rotation of the seats."""

import os
import threading
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._checks import checked_seed, whole_number
from .._jobs import map_in_threads
from .._seeds import derive_seed
from ..agents.base import Agent, threads_for
from ..agents.factory import AgentLike, agent_at
from ..agents.policies.stored import StoredPolicy
from ..agents.search.base import is_an_oracle
from ..agents.stateful import Seats, StatefulAgent
from ..engine.arrays import Floats, Integers
from ..engine.row import Rows
from ..envs.base import simulator_of
from ..envs.batch import BatchEnv, Step
from ..games.table import Table
from ..games.views import Detail

NO_FORFEIT = NOT_PLAYED = -1
MAX_GAMES = 10**9
GAMES_AT_ONCE = 1024
GAMES_AT_ONCE_WITH_MEMORY = 16
"""Each seat of each game then holds a whole copy of its agent."""
LEAST_PARTS = 8
"""Agents that can share threads play at least this many batches, so that a short match still uses every core."""


class PlayedGames(NamedTuple):
    """Some or all of a match's games. `Match` describes the fields."""

    seeds: NDArray[np.uint64]
    hand_scores: Floats
    moves: NDArray[np.int8]
    forfeits: NDArray[np.int8]

    @classmethod
    def joined(cls, batches: Iterable["PlayedGames"]) -> "PlayedGames":
        seeds, hand_scores, moves, forfeits = zip(*batches, strict=True)
        longest = max(part.shape[2] for part in moves)
        padded = [
            np.pad(part, [(0, 0), (0, 0), (0, longest - part.shape[2])], constant_values=NOT_PLAYED) for part in moves
        ]
        return cls(*map(np.concatenate, (seeds, hand_scores, padded, forfeits)))


def first_hands(table: Table, games: range) -> Integers:
    """The hands' numbers run on from game to game, so that short games too meet every pass equally often."""
    return np.arange(games.start, games.stop) * table.num_hands % table.hand_cycle


def make_agents(specs: Sequence[AgentLike], table: Table, seed: int) -> list[Agent]:
    """An agent for each spec. A spec that is repeated is made once, and then moves for all its seats in one call."""
    made: dict[object, Agent] = {}
    specs = list(specs)  # a sequence that makes its items as they are read could give two of them one id
    keys = [spec if isinstance(spec, str | os.PathLike) else id(spec) for spec in specs]
    for key, spec in zip(keys, specs, strict=True):
        if key not in made:
            made[key] = agent_at(table, spec, derive_seed(seed, "agent", len(made)))
    return [made[key] for key in keys]


class Duplicate:
    """A match that is checked and ready to play. With `rotations`, it plays only that many of the first ones."""

    def __init__(
        self,
        table: Table,
        lineup: Sequence[AgentLike],
        games: int,
        seed: int | None,
        threads: int | None,
        rotations: int | None = None,
    ) -> None:
        if len(lineup) != table.num_players:
            raise ValueError(f"{table} needs a lineup of {table.num_players} agents, not of {len(lineup)}")
        self.table = table
        self.games = whole_number("games", games, 1, MAX_GAMES)
        self._seed = checked_seed(seed)
        seated = make_agents(lineup, table, self._seed)
        self.names = tuple(agent.name for agent in seated)
        self.players = tuple([_same_player(other, agent) for other in seated].index(True) for agent in seated)
        """For each place in the lineup, the first one that has the same player."""
        self.peeked = any(map(is_an_oracle, seated))
        self._rotations = rotations or table.num_players
        self._agents = list({id(agent): agent for agent in seated}.values())
        self._agent_at_place = np.array([list(map(id, self._agents)).index(id(agent)) for agent in seated])
        self._threads = threads_for(seated, threads)
        self._abandoned = threading.Event()

    def play(self) -> Iterator[PlayedGames]:
        """The games in order, a batch at a time. The batches do not depend on the threads, so nor does any result."""
        parts = LEAST_PARTS if all(agent.thread_safe for agent in self._agents) else 1
        remembers = any(isinstance(agent, StatefulAgent) for agent in self._agents)
        size = min(-(-self.games // parts), GAMES_AT_ONCE_WITH_MEMORY if remembers else GAMES_AT_ONCE)
        spans = (range(start, min(start + size, self.games)) for start in range(0, self.games, size))
        return map_in_threads(self._play_batch, spans, self._threads, self._abandoned)

    def _play_batch(self, span: range) -> PlayedGames:
        players, hands, rotations = self.table.num_players, self.table.num_hands, self._rotations
        seeds = np.uint64(derive_seed(self._seed, "match")) + np.arange(span.start, span.stop, dtype=np.uint64)
        agents = [
            agent._with_seed(derive_seed(self._seed, f"agent {index} in a match", span.start), self._abandoned)
            for index, agent in enumerate(self._agents)
        ]
        features = any(agent._detail == Detail.FULL for agent in agents)
        batch = BatchEnv(self.table, len(span) * rotations, autoreset=False, copy=False, features=features)
        rows = np.arange(len(batch))
        rotation = rows % rotations
        seats = (np.arange(players) + rotation[:, None]) % players  # [rows, places in the lineup]

        scores = np.full((len(batch), hands, players), np.nan)
        hands_done, moves = np.zeros(len(batch), np.int64), []
        forfeits = np.full(len(batch), NO_FORFEIT, np.int8)
        numbers = first_hands(self.table, span).repeat(rotations)
        starts = [{"hand": number} for number in numbers.tolist()] if numbers.any() else None
        step = batch.reset(seeds.repeat(rotations), starts)
        seated = Seats()  # each rotation gets its own copies too, so that none can remember the deal from another seat
        for index, own_seats in zip(self._agent_at_place, seats.T, strict=True):
            seated.begin(agents[index], rows, own_seats)
        while not step.done.all():
            if self._abandoned.is_set():
                raise InterruptedError
            place = (step.player - rotation) % players
            actions = _choose_actions(agents, self._agent_at_place[place], step, seated, simulator_of(batch).rows)
            legal = step.action_mask[rows, actions] == 1
            moves.append(np.where(legal, actions, NOT_PLAYED).astype(np.int8))
            np.copyto(forfeits, place, "unsafe", where=~legal & ~step.done)
            seated.before_step(simulator_of(batch), actions)
            step = batch.step(actions)
            if (ended := np.flatnonzero(step.hand_done)).size:
                scores[ended, hands_done[ended]] = np.take_along_axis(step.hand_scores[ended], seats[ended], axis=1)
                hands_done[ended] += 1
        return PlayedGames(
            seeds=seeds,
            hand_scores=scores.reshape(len(span), rotations, hands, players),
            moves=np.stack(moves, axis=1).reshape(len(span), rotations, -1),
            forfeits=forfeits.reshape(len(span), rotations),
        )


def _choose_actions(agents: Sequence[Agent], on_turn: Integers, step: Step, seated: Seats, games: Rows) -> Integers:
    """Ask each agent about the unfinished games in which it is on turn."""
    actions = np.zeros(len(on_turn), np.int64)
    for index, agent in enumerate(agents):
        rows = np.flatnonzero((on_turn == index) & ~step.done)
        if rows.size and is_an_oracle(agent):
            actions[rows] = agent._peeked_actions(games.take(rows), step.action_mask[rows])
        elif rows.size:
            actions[rows] = seated.act(agent, rows, step.player[rows], step.observation[rows], step.action_mask[rows])
    return actions


def _same_player(first: Agent, second: Agent) -> bool:
    """Whether they are one agent, or play one policy file in the same way."""
    if isinstance(first, StoredPolicy) and isinstance(second, StoredPolicy) and first.sha256:
        return (first.sha256, first.sample) == (second.sha256, second.sample)
    return first is second
