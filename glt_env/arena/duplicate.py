"""Duplicate play: every game's deals are played once with the lineup in each rotation of the seats."""

import os
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from .._checks import checked_seed, whole_number
from .._seeds import derive_seed
from ..agents.base import Agent
from ..agents.specs import make_agent
from ..envs.batch import BatchEnv
from ..games.table import Table
from .statistics import Floats

MAX_GAMES = 10**9
MAX_THREADS = 256
GAMES_AT_ONCE = 1024
LEAST_PARTS = 8


class Part(NamedTuple):
    """Some of a match's games. The fields are those of `Match`."""

    seeds: NDArray[np.uint64]
    hand_scores: Floats
    moves: NDArray[np.int8]


class Duplicate:
    def __init__(self, table: Table, lineup: Sequence[Any], games: int, seed: int | None, threads: int | None) -> None:
        if len(lineup) != table.num_players:
            raise ValueError(f"{table} needs a lineup of {table.num_players} agents, not of {len(lineup)}")
        self.table, self.games, self._seed = table, whole_number("games", games, 1, MAX_GAMES), checked_seed(seed)
        # A spec that fills several seats is made once, and moves for all of them in one call.
        keys = [spec if isinstance(spec, str | os.PathLike) else id(spec) for spec in lineup]
        distinct = dict(zip(keys, lineup, strict=True))
        self._agents = [
            make_agent(spec, BatchEnv(table, 1), derive_seed(self._seed, "agent", index))
            for index, spec in enumerate(distinct.values())
        ]
        self._agent_at = np.array([list(distinct).index(key) for key in keys])
        self.names = tuple(self._agents[index].name for index in self._agent_at)
        threads = _cores() if threads is None else whole_number("threads", threads, 1, MAX_THREADS)
        shareable = all(agent._thread_safe for agent in self._agents)
        self._threads, self._least_parts = (threads, LEAST_PARTS) if shareable else (1, 1)
        self._abandoned = False

    def parts(self) -> Iterator[Part]:
        """The games in order. How they are split does not depend on the threads, so nor does any result."""
        size = min(-(-self.games // self._least_parts), GAMES_AT_ONCE)
        spans = (range(start, min(start + size, self.games)) for start in range(0, self.games, size))
        if self._threads == 1:
            yield from map(self._play, spans)
            return
        with threadpool_limits(1, "blas"), ThreadPoolExecutor(self._threads) as pool:
            pending: deque[Future[Part]] = deque()
            try:
                for span in spans:
                    pending.append(pool.submit(self._play, span))
                    if len(pending) > self._threads:
                        yield pending.popleft().result()
                yield from (future.result() for future in pending)
            finally:
                self._abandoned = True  # so that Ctrl-C need not wait for the parts in progress

    def _play(self, span: range) -> Part:
        players, hands = self.table.num_players, self.table.num_hands
        seeds = np.uint64(derive_seed(self._seed, "match")) + np.arange(span.start, span.stop, dtype=np.uint64)
        agents = [
            agent._twin(derive_seed(self._seed, f"agent {index} in a match", span.start))
            for index, agent in enumerate(self._agents)
        ]
        batch = BatchEnv(self.table, len(span) * players, autoreset=False, copy=False)
        rotation = np.arange(len(batch)) % players
        seats = (np.arange(players) + rotation[:, None]) % players  # [row, place in the lineup]
        scores = np.zeros((len(batch), hands, players))
        moves = np.zeros((hands, batch.steps_per_hand, len(batch)), np.int8)
        step = batch.reset(seed=np.repeat(seeds, players))
        for hand in range(hands):
            for cards in moves[hand]:
                if self._abandoned:
                    raise InterruptedError
                on_turn = self._agent_at[(step.player - rotation) % players]
                _choose(agents, on_turn, step.observation, step.action_mask, cards)
                step = batch.step(cards)
            scores[:, hand] = np.take_along_axis(step.hand_scores, seats, axis=1)
        by_game = moves.reshape(-1, len(span), players).transpose(1, 2, 0)
        return Part(seeds, scores.reshape(len(span), players, hands, players), by_game)


def _choose(agents: list[Agent], on_turn: NDArray[Any], observations: Any, masks: Any, cards: NDArray[Any]) -> None:
    for index, agent in enumerate(agents):
        if (rows := np.flatnonzero(on_turn == index)).size:
            cards[rows] = agent.act_batch(observations[rows], masks[rows])


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
