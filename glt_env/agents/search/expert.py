"""`expert`: search on top of a policy. A move has four steps: draw worlds, weigh them, play them out, and choose.

It does not know who the others are, so it weighs several models of them along with the worlds. Trusting its own policy
as the only model would find cards that fool that policy and nobody else.
"""

import math
from collections.abc import Iterator

import numpy as np

from ..._seeds import derive_seed
from ...engine.arrays import Floats, Integers
from ...engine.bits import Bits
from ...engine.row import BIDDING, NOBODY, PLAYING, Rows
from ...envs.base import EnvLike
from ...envs.simulator import Simulator
from ...envs.trial import prepare_heuristic
from ...games.trick_game.hand import Hand
from ...networks.beliefs import KIND, BeliefNetwork
from ...networks.file import PolicyFile
from ...networks.shipped import opponent_model_path
from ...solvers.best_response import action_values
from ...solvers.perfect_information.solving import exact_margins_of, has_a_fast_solver
from ...worlds.grouping_kernels import distinct, views
from ...worlds.listing import count_worlds, list_worlds
from ...worlds.strategies import ask, ask_each
from ...worlds.weighing import believe, resample, weigh
from ..base import Agent
from ..options import budget
from ..policies.policy import Policy
from ..policies.stored import StoredPolicy
from . import kernels
from .base import Beliefs, SearchAgent, typical_point
from .opponents import LEVELS, Opponent, as_a_partner, known, unknown
from .racing import race

MAX_WORLDS = 100_000
SHORT_HAND = 9
"""In tricks. Playouts of such a hand are quick, so every trick is searched, and by default in more worlds."""
DEFAULT_WORLDS, WORLDS_IN_A_SHORT_HAND = 256, 1024
SEARCHED_TRICKS = 7
"""Before these last tricks of a longer hand, playouts against strangers cost the most and find little.

The policy plays there. A pass or a bid is always searched, since it bears on the whole hand.
"""
DRAWS_PER_WORLD = 2
"""Worlds that are weighed, for each one that is played out."""
WORLDS_AT_ONCE = 1024
FIRST_ROUND, MOST_IN_A_FIRST_ROUND = 64, 640
"""Worlds, and playouts. The rounds then double in size. After each, actions that are clearly worse are dropped."""
SHARES_SOLVED = (1 / 10, 1 / 6, 1 / 4, 1 / 3, 1 / 2)
"""Of the worlds, in the first trick, the second, and so on. Each trick makes a world far quicker to solve."""
SURPRISE_IF_SOLVED = 4.0
"""In typical points. Most cards are worth the same in most solved worlds, so a few worlds may show no difference."""
HEURISTIC_PLAYOUTS = 3
"""For each playout by the network, which takes some thirty times as long."""
LEAST_PROBABILITY = 1e-7
"""A card that the policy finds less likely than this is not played."""
BONUS_IF_SOLVED, BONUS_IF_KNOWN, BONUS_IF_UNKNOWN = 0.05, 0.1, 0.3
"""What a unit of the policy's log-probability is worth, in typical points. It settles close calls."""
EXACT_TRICKS, EXACT_WORLDS = 3, 128
"""The largest endgame for which a best response is computed, in place of playouts."""
LEAST_MODEL_WEIGHT = 0.02
"""No best response is computed to a model that is less likely than this."""
PRUNE = 0.01
"""The most probability that a best response may leave out."""


class Expert(SearchAgent):
    """Search on top of a policy.

    Args:
        policy: proposes the cards, and plays the agent's own later cards in the playouts.
        opponents: the agent that the opponents are known to be, if they are known. A partner is not one of them.
    """

    worlds = budget(MAX_WORLDS)

    def __init__(
        self,
        env: EnvLike,
        seed: int | None,
        policy: Policy,
        opponents: Agent | None,
        worlds: int | None,
        beliefs: Beliefs | None = None,
        peek: bool = False,
    ) -> None:
        self._policy, self._opponents = policy, opponents
        super().__init__(env, seed, beliefs, peek)
        self._is_short = self.game_table.setup.hand_size <= SHORT_HAND
        self.worlds = (WORLDS_IN_A_SHORT_HAND if self._is_short else DEFAULT_WORLDS) if worlds is None else worlds
        paths = {level: opponent_model_path(self.game_table, level) for level in LEVELS if opponents is None}
        self._shipped = {level: StoredPolicy(env, 0, PolicyFile.load(path)) for level, path in paths.items() if path}
        path = None if opponents else opponent_model_path(self.game_table, KIND)
        self._learned = BeliefNetwork(PolicyFile.load(path)) if path else None
        self.sha256, self.policy_name, self.policy_steps = policy.sha256, policy.name, policy.policy_steps
        self.thread_safe &= policy.thread_safe and (opponents is None or opponents.thread_safe)

    @property
    def policy(self) -> Policy:
        return self._policy

    @property
    def opponents(self) -> Agent | None:
        return self._opponents

    def reseed(self, seed: int | None) -> None:
        super().reseed(seed)
        self._policy = self._policy._with_seed(derive_seed(seed, "guide"))
        if self._opponents is not None:
            self._opponents = self._opponents._with_seed(derive_seed(seed, "opponents"))

    def _mean_margins(self, positions: Rows, masks: Bits) -> Floats:
        values = np.full(masks.shape, np.nan)
        for row, mask in enumerate(masks):
            actions = np.flatnonzero(mask)
            values[row, actions] = self._search(positions[row : row + 1], actions, bonuses=None)
        return values

    def _preferences(self, positions: Rows, masks: Bits) -> Floats:
        """Choose: by the margin that search finds, plus a bonus for being likely under the policy."""
        values = np.full(masks.shape, np.nan)
        for row, prior in enumerate(ask(self._policy._checked_probabilities, self.game_table, positions)[0]):
            position, chances = positions[row : row + 1], np.maximum(prior, LEAST_PROBABILITY)
            # A policy may never have met a hand that calls for a rare bid, so every call is searched.
            actions = np.flatnonzero(masks[row] if position["phase"][0] == BIDDING else prior >= LEAST_PROBABILITY)
            bonuses = self._bonus(position) * typical_point(self.game_table) * np.log(chances[actions])
            is_searched = len(actions) > 1 and not self._is_too_early(position)
            values[row, actions] = bonuses + (self._search(position, actions, bonuses) if is_searched else 0)
        return values

    def _bonus(self, position: Rows) -> float:
        """The less noise there is in the search, the less the policy has to say."""
        if self._solves(position):
            return BONUS_IF_SOLVED
        if self._opponents:
            return BONUS_IF_KNOWN
        return BONUS_IF_UNKNOWN / (2 if self.worlds >= WORLDS_IN_A_SHORT_HAND else 1)

    def _is_too_early(self, position: Rows) -> bool:
        searches_every_trick = self._is_short or self._opponents or self.peek or self._solves(position)
        return _in_play(position) and self._tricks_left(position) > SEARCHED_TRICKS and not searches_every_trick

    def _search(self, position: Rows, actions: Integers, bonuses: Floats | None) -> Floats:
        """The margin of each action."""
        is_endgame = _in_play(position) and self._tricks_left(position) <= EXACT_TRICKS
        is_endgame = is_endgame and not self.peek and self._beliefs is None
        if is_endgame and len(actions) > 1 and count_worlds(position) <= EXACT_WORLDS:
            return self._best_response(position, self._models())[actions]
        if self._solves(position):
            return self._mean_of_solutions(position, actions, bonuses)
        return self._mean_of_playouts(position, actions, bonuses)

    def _solves(self, position: Rows) -> bool:
        """In a long hand, playouts are too far from good play. But known opponents do not play perfectly."""
        table, hand = self.game_table, Hand(position[0])
        if self._opponents or not has_a_fast_solver(table) or self._is_short:
            return False
        return _in_play(position) and (len(table.teams) == 2 or hand.declarer != NOBODY)

    def _mean_of_solutions(self, position: Rows, actions: Integers, bonuses: Floats | None) -> Floats:
        """The mean double-dummy margin in the worlds, as in Ginsberg (2001), arXiv:1106.0669."""
        candidates, weights = self._candidates(position, self._models(), self.worlds, self._where(position))
        share = SHARES_SOLVED[min(int(position["tricks_done"][0]), len(SHARES_SOLVED) - 1)]
        drawn = resample(weights.sum(axis=1), math.ceil(share * self.worlds), self.random_stream)
        rounds = np.array_split(self.random_stream.permutation(drawn), min(len(drawn), 3))
        solved: dict[bytes, Floats] = {}

        def solve(cards: Integers, some: Integers) -> Floats:
            worlds = candidates.take(some)
            worlds["legal"] = np.sum(1 << cards)  # so that no time goes on cards that were dropped
            for world in worlds:
                if (hands := world["hands"].tobytes()) not in solved:
                    solved[hands] = exact_margins_of(self.game_table, world, self._stop_if_abandoned)
            return np.array([solved[hands.tobytes()][cards] for hands in worlds["hands"]])

        return race(actions, rounds, solve, bonuses, SURPRISE_IF_SOLVED * typical_point(self.game_table))

    def _candidates(
        self, position: Rows, models: list[Opponent], count: int, where: Floats | None
    ) -> tuple[Rows, Floats]:
        """Worlds to draw that many from, and the weight of each [world, model]."""
        if self.peek or where is not None:  # beliefs already take account of the moves
            return self._worlds(position, count, where), np.tile([model.prior for model in models], (count, 1))
        if self._learned:
            where = self._learned.weights(Simulator(self.game_table, position).observe()[0][0])
        return believe(self.game_table, position, models, DRAWS_PER_WORLD * count, self.random_stream, where)

    def _mean_of_playouts(self, position: Rows, actions: Integers, bonuses: Floats | None) -> Floats:
        models = self._models()
        rounds = self._draw_and_weigh(position, models, len(actions))
        return race(actions, rounds, lambda alive, drawn: self._try_actions(alive, *drawn, models), bonuses)

    def _draw_and_weigh(self, position: Rows, models: list[Opponent], actions: int) -> Iterator[tuple[Rows, Integers]]:
        """Worlds drawn from the beliefs, and the others' model in each, in rounds that double."""
        random, where = self.random_stream, self._where(position)
        for drawn in range(0, self.worlds, WORLDS_AT_ONCE):
            count = min(self.worlds - drawn, WORLDS_AT_ONCE)
            candidates, weights = self._candidates(position, models, count, where)
            pairs = random.permutation(resample(weights.T.ravel(), count, random))
            model_of_world, worlds = pairs // len(candidates), candidates.take(pairs % len(candidates))
            worlds["stream"] = random.bit_generator.random_raw(count)
            start = 0
            while start < count:
                self._stop_if_abandoned()
                end = start + max(drawn + start, min(FIRST_ROUND, MOST_IN_A_FIRST_ROUND // actions))
                yield worlds[start:end], model_of_world[start:end]
                start = end

    def _try_actions(self, actions: Integers, worlds: Rows, model_of_world: Integers, models: list[Opponent]) -> Floats:
        """[worlds, actions]: player 0's margin after each action, with the others playing by each world's model."""
        games, tried = np.repeat(worlds, len(actions)), np.tile(actions, len(worlds))
        model_of_game = model_of_world.repeat(len(actions))
        shares = np.array([model.heuristic_share for model in models])[model_of_game]
        shares *= self.game_table.description.has_heuristic
        prepare_heuristic(self.game_table)
        by_heuristic, asked = np.zeros(len(games)), np.flatnonzero(shares)
        by_playout = np.zeros((len(asked), HEURISTIC_PLAYOUTS))
        kernels.heuristic_margins(games.take(asked), tried[asked], self.game_table.rows(1), by_playout)
        by_heuristic[asked] = by_playout.mean(axis=1)
        margins = self._play_out(games, tried, model_of_game, models)
        return np.asarray(margins + shares * (by_heuristic - margins)).reshape(len(worlds), len(actions))

    def _play_out(self, games: Rows, actions: Integers, model_of_game: Integers, models: list[Opponent]) -> Floats:
        """[games]: player 0's margin after taking `actions`. Both arrays are used up.

        Player 0 then plays the policy's likeliest card. The others draw theirs with the game's own random stream, so
        that copies of a world meet the same luck whichever action is tried.
        """
        table, own = self.game_table, Opponent(self._policy._checked_probabilities, future_temperature=0)
        movers = [
            model.of_player(games, seat) if seat else own for model in models for seat in range(table.num_players)
        ]
        strategies = [mover.strategy for mover in movers]
        strategy_of_mover = np.array([strategies.index(strategy) for strategy in strategies], np.int64)
        temperatures = np.array([mover.future_temperature for mover in movers], np.float64)
        margins, numbers = np.empty(len(games)), np.arange(len(games))
        while playing := kernels.play_to_a_choice(games, actions, numbers, margins):
            games, actions, numbers = games[:playing], actions[:playing], numbers[:playing]
            mover = model_of_game[numbers] * table.num_players + games["turn"]
            # Many worlds look the same to the player on turn, so each strategy is asked about a view once.
            question_of_game, firsts = distinct(strategy_of_mover[mover], views(games)[0])
            probabilities = ask_each(strategies, mover[firsts], table, games.take(firsts))[0]
            kernels.choose(games, probabilities, question_of_game, temperatures[mover], actions)
        return margins

    def _best_response(self, position: Rows, models: list[Opponent]) -> Floats:
        """[actions]: each one's exact value against each model, with the best play after it, averaged over models."""
        self._stop_if_abandoned()
        table, values, shares = self.game_table, [], []
        worlds = list_worlds(table, position)
        weights = weigh(worlds, models, range(1, table.num_players))
        for model, by_world in zip(models, (weights / weights.sum()).T, strict=True):
            if (share := by_world.sum()) >= LEAST_MODEL_WEIGHT:
                strategies = [model.of_player(position, seat).future_strategy for seat in range(table.num_players)]
                values.append(action_values(worlds, by_world / share, strategies, PRUNE)[0])
                shares.append(share)
        return np.asarray(np.average(values, axis=0, weights=shares))

    def _models(self) -> list[Opponent]:
        if self._opponents is None:
            shipped = {level: policy._checked_probabilities for level, policy in self._shipped.items()}
            has_partners = len(self.game_table.teams[0]) > 1 or bool(self.game_table.setup.widow)
            return unknown(self._policy._checked_probabilities, shipped, has_partners)
        self._opponents.abandoned = self.abandoned
        return [known(self._opponents._as_strategy, partner=as_a_partner(self._policy._checked_probabilities))]

    def _tricks_left(self, position: Rows) -> int:
        return self.game_table.setup.hand_size - int(position["tricks_done"][0])


def _in_play(position: Rows) -> bool:
    return bool(position["phase"][0] == PLAYING)
