"""Solving the last tricks of a hand over every deal that fits the public play.

This is unsafe subgame solving (Ganzfried and Sandholm, 2015, "Endgame solving in large imperfect-information games"):
it takes the earlier play as given, so it proves nothing about a player who deviates before the endgame.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ..engine.arrays import Flags
from ..engine.row import NO_CARD, NO_CHOICE, NOBODY, Rows
from ..games.table import Table
from ..worlds import kernels as world_kernels
from ..worlds.grouping_kernels import distinct, views
from ..worlds.listing import list_worlds
from ..worlds.weighing import OpponentModel, weigh
from .cfr import StrategyTable, discounted_cfr
from .size import GameTooLargeError, advice_on_endgames, most_lines, most_tricks, most_worlds, rounded
from .tree import build_tree

MAX_DEALS = 40_000
"""The most deals that a subgame may have to list."""
MOST_LINES = 40_000
"""A subgame is solved whole if its deals, times the orders of one hand, are at most this many."""
LIKELIEST_DEALS = 250
"""What a larger one keeps. A policy's plays say so much about its hand that these usually hold most of the weight."""
CACHE_BYTES, BYTES_TO_KEEP_ONE = 2**28, 2048
"""The most memory for solutions, and what Python needs for each beside its arrays."""


def is_solved_whole(table: Table, tricks: int) -> bool:
    return most_lines(table, tricks, public=True) <= MOST_LINES


def longest_whole_endgame(table: Table) -> int:
    """The most tricks that are solved without leaving out a deal, and at least two."""
    return max(most_tricks(table, MOST_LINES, public=True), min(2, table.setup.hand_size))


class SubgameSolver:
    """Every seat works out the same subgame from what is public, so all of them play their part of one solution.

    Args:
        model: how the earlier tricks are taken to have been played.
    """

    def __init__(self, table: Table, model: OpponentModel, tricks: int, iterations: int) -> None:
        deals = most_lines(table, tricks, public=True) // math.factorial(tricks)
        if deals > MAX_DEALS:
            most = max(
                (fewer for fewer in range(1, tricks) if most_worlds(table, fewer, public=True) <= MAX_DEALS), default=0
            )
            advice = advice_on_endgames(table, most, f"Use tricks={most} or fewer.")
            raise GameTooLargeError(
                f"the last {tricks} tricks of {table} can be dealt in {rounded(deals)} ways,"
                f" and resolve's limit is {MAX_DEALS:,}. {advice}"
            )
        self._table, self._model, self._tricks, self._iterations = table, model, tricks, iterations
        self._deals_kept = deals if is_solved_whole(table, tricks) else LIKELIEST_DEALS
        self._recent: dict[tuple[int, ...], StrategyTable] = {}
        self._older: dict[tuple[int, ...], StrategyTable] = {}
        self._recent_bytes = 0

    def probabilities(
        self, positions: Rows, legal: Flags, advance: Callable[[int], None]
    ) -> tuple[NDArray[np.float32], Flags]:
        """[positions, actions] for player 0, who is on turn in the endgame; and which positions have a solution.

        A position has none if only deals that were left out lead to it.
        `advance` is called as the work goes on, and may raise to stop it.
        """
        probabilities, solved = np.zeros(legal.shape, np.float32), np.zeros(len(positions), np.bool_)
        keys, _ = views(positions)
        roots = self._public_roots(positions)
        # The model may read the totals and the hand's number, so they are part of what names a subgame.
        names = np.column_stack([views(roots)[0], roots["hands_left"], roots["totals"], roots["number"]])
        numbers = firsts = np.zeros(len(roots), np.int64)
        for column in names.T:
            numbers, firsts = distinct(numbers, column)
        for number, first in enumerate(firsts):
            solution = self._solution(tuple(names[first].tolist()), roots[first : first + 1], advance)
            rows = np.flatnonzero(numbers == number)
            probabilities[rows], solved[rows] = solution.look_up(keys[rows], legal[rows])
        return probabilities, solved

    def _public_roots(self, positions: Rows) -> Rows:
        """Each position as it stood when the endgame began, with no hand known and the last player dealing."""
        players = self._table.num_players
        old_seats = (np.arange(players) + positions["dealer"][:, None] + 1) % players
        every = np.arange(len(positions), dtype=np.int64)
        reseated = positions.take(every)
        for field in ("played_by", "totals", "bids"):
            reseated[field][:, :players] = np.take_along_axis(positions[field], old_seats, axis=1)
        reseated["opener"] = (positions["opener"] - positions["dealer"] - 1) % players
        reseated["dealer"], reseated["picks"], reseated["passed"] = players - 1, NO_CARD, 0
        if self._table.setup.shows_dealers_card:
            hand_size = self._table.setup.hand_size
            last_cards = (positions["dealer"] + 1) * hand_size - 1
            reseated["deal"][:, players * hand_size - 1] = positions["deal"][every, last_cards]
        roots = reseated.take(every)
        world_kernels.restart(roots, NOBODY)
        tricks_done = self._table.setup.hand_size - self._tricks
        world_kernels.replay(roots, reseated, every, NOBODY, tricks_done, np.full_like(every, NO_CHOICE))
        return roots

    def _solution(self, name: tuple[int, ...], root: Rows, advance: Callable[[int], None]) -> StrategyTable:
        """Threads share the solutions without a lock. At worst, one is worked out twice, with the same result."""
        solution = self._recent.get(name)
        if solution is None:
            solution = self._older.get(name) or self._solve(root, advance)
            if self._recent_bytes > CACHE_BYTES // 2:  # forget all that has not been used since this last happened
                self._older, self._recent, self._recent_bytes = self._recent, {}, 0
            self._recent[name] = solution
            self._recent_bytes += solution.keys.nbytes + solution.probabilities.nbytes + BYTES_TO_KEEP_ONE
        return solution

    def _solve(self, root: Rows, advance: Callable[[int], None]) -> StrategyTable:
        deals = list_worlds(self._table, root)
        weights = weigh(deals, [self._model], range(self._table.num_players))[:, 0]
        kept = np.sort(np.argsort(-weights, kind="stable")[: self._deals_kept])
        kept = kept[weights[kept] > 0]
        tree = build_tree(deals[kept], weights[kept] / weights[kept].sum(), advance=advance)
        return StrategyTable.of(tree, discounted_cfr(tree, self._iterations, advance), self._table.setup.most_choices)
