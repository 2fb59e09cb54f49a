"""`solve` and the agent `cfr`: an approximate equilibrium of a small deck."""

import os
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

from ..._checks import checked_seed, whole_number
from ..._jobs import progress_bar
from ...engine.arrays import Floats
from ...envs.base import EnvLike, TableEnv, table_of
from ...games.table import Table
from ...networks.file import PolicyFile
from ...networks.shipped import layout_digest
from ...solvers.cfr import StrategyTable, discounted_cfr
from ...solvers.size import require_margin
from ...solvers.tree import GameTree, whole_tree
from ...worlds.strategies import Strategy
from .stored import StoredPolicy
from .tabular import KIND, VERSION

DEFAULT_ITERATIONS, MAX_ITERATIONS = 200, 10**7


class TabularPolicy(StoredPolicy):
    """What `solve` and `best_response` return. It samples from a table with a row for each information state.

    Its file's architecture has `kind` "tabular" and `version` 1. The weight `keys` holds sorted 64-bit hashes of what a
    player has seen of the hand, with seats counted from their own and without the totals. The matching row of
    `probabilities` lists the legal actions in the order of their ids.
    """

    file: PolicyFile
    """The table, as a policy file in memory."""

    def __init__(self, env: EnvLike, seed: int | None, file: PolicyFile, sample: bool = True) -> None:
        super().__init__(env, seed, file, sample)
        self.file, self.name = file, file.labels.get("algorithm", "cfr")

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a policy file. Its path is then an agent for `make_agent` and for every command."""
        self.file.save(path)


def solve(
    iterations: int = DEFAULT_ITERATIONS, *, seed: int | None = None, progress: bool = True, **game_options: Any
) -> TabularPolicy:
    """Solve one hand of a small deck with discounted CFR (Brown and Sandholm, 2019), for the margin.

    With two players the result converges to a Nash equilibrium. With more there is no such guarantee, so check it with
    `nash_conv`. The policy plays every hand of a longer game in the same way, whatever the totals. Where the
    rules read the hand's number, it has a solution for each of `num_hands` hands.

    Args:
        iterations: each one updates every player over the whole tree.
        seed: for the policy's sampling when it plays. Solving involves no chance.
        progress: show a progress bar, if standard error is a terminal.
        **game_options: as for `env`, such as `suits=(2, 3, 4)`.

    Raises:
        GameTooLargeError: at once, if `game_size` says that the game is not solvable.
    """
    table = Table(**game_options)
    require_margin(table)
    seed, iterations = checked_seed(seed), whole_number("iterations", iterations, 1, MAX_ITERATIONS)
    return TabularPolicy(TableEnv(table), seed, _solved_file(table, iterations, progress))


def cfr(env: EnvLike, seed: int | None, iterations: int = DEFAULT_ITERATIONS, sample: bool = True) -> TabularPolicy:
    """The agent `cfr`. A command may make one agent many times, so the latest solution is kept."""
    iterations = whole_number("iterations", iterations, 1, MAX_ITERATIONS)
    table = table_of(env)
    hands = table.num_hands if table.description.reads_hand_number else 1  # otherwise one solution serves any length
    table = table.replace(num_hands=hands, reward="margin", on_illegal="raise")
    return TabularPolicy(env, seed, _kept_file(table, iterations), sample)


@lru_cache(maxsize=1)
def _kept_file(table: Table, iterations: int) -> PolicyFile:
    return _solved_file(table, iterations, progress=True)


def _solved_file(table: Table, iterations: int, progress: bool) -> PolicyFile:
    def run_cfr(tree: GameTree) -> Floats:
        with progress_bar("Running CFR", iterations, progress) as advance:
            return discounted_cfr(tree, iterations, advance)

    return tabulate(table, None, run_cfr, "cfr", progress, iterations=iterations)


def tabulate(
    table: Table,
    strategies: Sequence[Strategy] | None,
    method: Callable[[GameTree], Floats],
    algorithm: str,
    progress: bool,
    **settings: int,
) -> PolicyFile:
    """The tabular policy that `method` finds in the tree of each kind of hand, built with `strategies`."""
    trees = (
        whole_tree(table, strategies, "Building the game tree", progress, hand) for hand in range(table.hand_cycle)
    )
    tables = [StrategyTable.of(tree, method(tree), table.setup.most_choices) for tree in trees]
    rows = StrategyTable.joined(tables) if len(tables) > 1 else tables[0]
    architecture = {"kind": KIND, "version": VERSION, **settings}
    return PolicyFile(
        dict(vars(rows)),
        table.options,
        architecture,
        labels={"algorithm": algorithm},
        game_version=table.version,
        rules_digest=table.rules_digest,
        layout_digest=layout_digest(table),
    )
