"""A worker's games and their log: the memory that `play_kernels.py` works on."""

from collections.abc import Iterator

import numpy as np

import glt_env
from glt_env.engine.arrays import Integers
from glt_env.engine.jit import entry_point
from glt_env.engine.row import Rows
from glt_env.envs.base import simulator_of
from glt_env.envs.kernels import start
from glt_env.networks.layer_kernels import BLOCK
from glt_env.networks.sparse_kernels import Float32s

from . import play_kernels
from .layout import Layout
from .lopsided_kernels import make_some_lopsided
from .play_kernels import FIRST_UNFINISHED, MOVES, SPARE_ROWS, Log, Tables
from .recorded import RecordedHands

WEIGHTS_A_CALL = 2**33
"""Rows times weights. Python can act on Ctrl-C only between compiled calls, and this takes a fraction of a second."""


class Games:
    """With a `layout` they are for `self_play`, and otherwise for `turns`. The other arguments go to `Tables`."""

    def __init__(
        self,
        env: glt_env.BatchEnv,
        divisor: float,
        points_a_logit: float = 0.0,
        lopsided: float = 0.0,
        layout: Layout | None = None,
    ) -> None:
        env.reset(seed=0)
        games, deals, flags = simulator_of(env).rows, simulator_of(env).deals, env.state_space.shape[0]
        self._at_the_start, words = games.copy(), np.zeros(flags // 8 + 16, np.uint64)
        self._tables = Tables(
            games=games,
            deals=deals,
            last_rows=np.zeros(len(env), np.int64),
            counts=np.zeros(2, np.int64),
            divisor=float(divisor),
            points_a_logit=float(points_a_logit),
            lopsided=float(lopsided),
            flags=words.view(np.int8),
            words=words,
            by_seat=np.zeros((2, env.num_players)),
        )
        self._sizes = -(-flags // 8), len(env.action_names), env.num_players
        self._room, self.layout = len(env) + BLOCK, layout
        self._network = (layout.packed.layers, layout.packed.new_work()) if layout else None
        self._legal = np.zeros(len(env.action_names) + 1, np.int64), np.zeros(len(env.action_names), np.float32)
        self._log, self._end = self._new_log(), 0
        self._tables.counts[FIRST_UNFINISHED] = len(env)  # so nothing is played, but a first start compiles now
        if self._network:
            examples = self._tables, self._log, 0, 0, *self._network, 0.0, 0.0, *self._legal
            self._self_play = entry_point(play_kernels.self_play, *examples)
        else:
            play_kernels.advance(self._tables, self._log, 0, 0)
        self._lambda_targets = entry_point(play_kernels.lambda_targets, self._log, 0.0, 0.0, *[self._log.values] * 2)

    @property
    def moves(self) -> int:
        """The players' moves since the deal, forced ones included."""
        return int(self._tables.counts[MOVES])

    def deal(self, seed: int, hand_cycle: int) -> None:
        """Start new games, with that many kinds of hand in equal shares. The seed also fixes the choices in them."""
        random, games = np.random.default_rng(seed), self._cleared()
        games["number"] = (random.permutation(len(games)) + random.integers(hand_cycle)) % hand_cycle
        games["seed"] = random.integers(2**64, dtype=np.uint64) + np.arange(len(games), dtype=np.uint64)
        start(games, self._tables.deals)
        if self._tables.lopsided:
            make_some_lopsided(games, self._tables.lopsided)
        self._random = random
        random.random(dtype=np.float32, out=self._log.uniform)

    def replay(self, hands: RecordedHands, chosen: Integers) -> None:
        """Fill the log with the choices in some recorded hands, at most one for each game."""
        starts, ends = hands.starts[chosen], hands.starts[chosen + 1]
        self._room = max(self._room, int((ends - starts).sum()))
        games, facts = self._cleared()[: len(chosen)], hands.facts[chosen]
        games["dealer"], games["number"], games["chosen_deals"] = facts["dealer"], facts["number"], 1
        start(games, facts["deal"][:, None].copy())
        rewards = facts["rewards"].copy()
        self._end = play_kernels.replay(self._tables, self._log, hands.moves, starts, ends, rewards)

    def _cleared(self) -> Rows:
        self._tables.games.view(np.uint8)[:] = self._at_the_start.view(np.uint8)
        self._tables.last_rows[:], self._tables.counts[:] = -1, 0
        self._end, self._log = 0, self._new_log()
        return self._tables.games

    def rows(self, first: int = 0) -> Log:
        """The log so far. It is the caller's to keep once the games are over."""
        return Log._make(np.asarray(field)[first : self._end] for field in self._log)

    def returns(self, gamma: float, gae_lambda: float) -> Float32s:
        """[rows, players]: the lambda-returns, from the mover, clockwise."""
        log, later = self.rows(), np.zeros((len(self._tables.games), self._sizes[2]), np.float32)
        returns = np.empty_like(log.values)
        self._lambda_targets(log, float(gamma), float(gae_lambda), later, returns)
        return returns

    def turns(self) -> Iterator[Log]:
        """A row for each unfinished game, again and again. The caller fills in the actions, which must be legal."""
        first = 0
        while True:
            self._make_room(len(self._tables.games))
            first, self._end = self._end, play_kernels.advance(self._tables, self._log, first, self._end)
            if first == self._end:
                return
            yield self.rows(first)

    def self_play(self, epsilon: float, exploration: float) -> Iterator[None]:
        """Play to the end, pausing now and then."""
        while self._tables.counts[FIRST_UNFINISHED] < len(self._tables.games):
            self._make_room(BLOCK)
            self._play(float(epsilon), float(exploration))
            yield

    def _play(self, epsilon: float, exploration: float) -> None:
        assert self._network is not None
        limit = min(self._room, self._end + BLOCK + WEIGHTS_A_CALL // len(self._network[0].weights))
        playing = self._tables, self._log, self._end, limit
        self._end = self._self_play(*playing, *self._network, epsilon, exploration, *self._legal)

    def _make_room(self, rows: int) -> None:
        """Games differ in length, so the log grows. A row's random number does not depend on when it did."""
        if self._end + rows > self._room:
            self._room, old = self._room * 3 // 2 + rows, self._log
            self._log = self._new_log()
            for name, field in old._asdict().items():
                getattr(self._log, name)[: len(field)] = field
            self._random.random(dtype=np.float32, out=self._log.uniform[len(old.uniform) :])

    def _new_log(self) -> Log:
        rows, (state_bytes, actions, players) = self._room + SPARE_ROWS, self._sizes
        return Log(
            games=np.empty(rows, np.int64),
            turns=np.empty(rows, np.int64),
            movers=np.empty(rows, np.int64),
            actions=np.empty(rows, np.int64),
            uniform=np.empty(rows, np.float32),
            importance=np.empty(rows, np.float32),
            values=np.empty((rows, players), np.float32),
            rewards=np.empty((rows, players), np.float32),
            learner=np.empty(rows, np.bool_),
            states=np.empty((rows, state_bytes), np.uint8),
            masks=np.empty((rows, actions), np.int8),
            log_policy=np.empty((rows, actions), np.float32),
        )
