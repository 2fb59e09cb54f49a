"""What a best response gains in the last tricks of a hand, for hands that a strategy has played against itself."""

import numpy as np
from numpy.typing import NDArray

from ..engine.arrays import Flags, Floats
from ..engine.row import PLAYING, Rows
from ..envs.simulator import Simulator
from ..games.table import Table
from ..games.views import Detail
from ..worlds.listing import list_worlds
from ..worlds.strategies import Strategy, ask
from ..worlds.weighing import OpponentModel, posterior
from .best_response import best_response, most_pruned
from .size import GameTooLargeError, advice_on_endgames, most_lines, most_tricks, rounded
from .tree import build_tree

MAX_LINES = 3_000_000
"""The largest endgame that is accepted, as measured by `most_lines`."""
NOT_REPEATABLE = (
    "the agent gave two different answers to one observation, as randomised search does, so its endgame gain cannot"
    " be computed. If it is your own, subclass glt_env.Policy, or give its odds in action_probabilities."
)


class RandomisedAgentError(ValueError):
    """The agent chooses at random without saying with what probabilities, so it cannot be measured exactly."""


def require_small_endgame(table: Table, tricks: int) -> None:
    lines = most_lines(table, tricks)
    if lines > MAX_LINES:
        most = most_tricks(table, MAX_LINES)
        raise GameTooLargeError(
            f"the last {tricks} tricks of {table} are too many to solve: the worlds times the orders of one's own cards"
            f" come to {rounded(lines)}, and the limit is {MAX_LINES:,}."
            f" {advice_on_endgames(table, most, f'Ask for {most} tricks or fewer.')}"
        )


def endgame_gains(
    table: Table, strategy: Strategy, tricks: int, seeds: NDArray[np.uint64], prune: float
) -> tuple[Floats, Floats]:
    """Play each seed's first hand to its last `tricks` tricks, and solve the rest for each player in turn.

    Returns the gains, and the largest probabilities of reaching a pruned line: [hands, responders] each.
    """
    gains, pruned = np.zeros((2, len(seeds), table.num_players))
    positions, has_endgame = _positions(table, strategy, tricks, seeds)
    if not has_endgame.any():
        return gains, pruned
    worlds = list_worlds(table, positions)
    weights = posterior(worlds, OpponentModel(strategy))
    if not np.bincount(worlds.owners, weights).all():
        raise RandomisedAgentError(NOT_REPEATABLE)
    tree = build_tree(worlds, weights, [strategy] * table.num_players, prune)
    gains[has_endgame] = best_response(tree, 0)[1].reshape(-1, table.num_players)
    pruned[has_endgame] = most_pruned(tree).reshape(-1, table.num_players)
    return gains, pruned


def _positions(table: Table, strategy: Strategy, tricks: int, seeds: NDArray[np.uint64]) -> tuple[Rows, Flags]:
    """What each player knows when the endgame begins, [hands * players]; and which seeds' hands last that long.

    A hand's positions are adjacent, so that an agent which keeps work for a hand, as `resolve` does, can reuse it.
    """
    simulator = Simulator.start(table, seeds)
    rows, tricks_before = simulator.rows, table.setup.hand_size - tricks
    draws = np.stack([np.random.default_rng(seed).random(table.steps_per_hand) for seed in seeds.tolist()], axis=1)
    for draw in draws if tricks_before else ():
        is_early = (rows["hands_done"] == 0) & ((rows["tricks_done"] < tricks_before) | (rows["phase"] != PLAYING))
        if not is_early.any():
            break
        cumulative = ask(strategy, table, rows.take(np.flatnonzero(is_early)))[0].cumsum(axis=1)
        actions = np.zeros(len(rows), np.int64)
        actions[is_early] = (cumulative <= draw[is_early, None] * cumulative[:, -1:]).sum(axis=1)
        simulator.step(actions, is_early, detail=Detail.NONE)
    has_endgame = rows["hands_done"] == 0
    seen = [simulator.observe(np.full(len(seeds), player), Detail.HISTORY)[0] for player in range(table.num_players)]
    return table.rebuild(np.stack(seen, axis=1)[has_endgame].reshape(-1, table.history.size)), has_endgame
