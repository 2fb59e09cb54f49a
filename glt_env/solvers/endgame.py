"""What a best response gains in the last tricks of a hand, for hands that a strategy has played against itself."""

import numpy as np
from numpy.typing import NDArray

from ..engine.arrays import Floats
from ..engine.row import Rows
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
    table.require_redealing()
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
    positions = _positions(table, strategy, tricks, seeds)
    worlds = list_worlds(table, positions)
    weights = posterior(worlds, OpponentModel(strategy))
    if not np.bincount(worlds.owners, weights).all():
        raise RandomisedAgentError(NOT_REPEATABLE)
    tree = build_tree(worlds, weights, [strategy] * table.num_players, prune)
    shape = (len(seeds), table.num_players)
    return best_response(tree, 0)[1].reshape(shape), most_pruned(tree).reshape(shape)


def _positions(table: Table, strategy: Strategy, tricks: int, seeds: NDArray[np.uint64]) -> Rows:
    """[hands * players]: what each player knows when the endgame begins.

    A hand's positions are adjacent, so that an agent which keeps work for a hand, as `resolve` does, can reuse it.
    """
    simulator = Simulator.start(table, seeds)
    moves = table.moves_in_hand(0) - table.num_players * tricks if tricks < table.setup.hand_size else 0
    draws = np.stack([np.random.default_rng(seed).random(moves) for seed in seeds.tolist()], axis=1)
    for draw in draws:
        probabilities, _ = ask(strategy, table, simulator.rows)
        cumulative = probabilities.cumsum(axis=1)
        actions = (cumulative <= draw[:, None] * cumulative[:, -1:]).sum(axis=1)
        simulator.step(actions, detail=Detail.NONE)
    seen = [simulator.observe(np.full(len(seeds), player), Detail.HISTORY)[0] for player in range(table.num_players)]
    return table.rebuild(np.stack(seen, axis=1).reshape(-1, table.history.size))
