"""`double_dummy`, and the margins that follow from its results."""

import threading
from collections.abc import Callable
from itertools import chain

import numpy as np

from ..._jobs import map_in_threads, thread_count
from ...engine.arrays import Floats
from ...engine.cards import members
from ...engine.row import Row
from ...envs.base import EnvLike, TableEnv, simulator_of, table_of
from ...envs.batch import BatchEnv
from ...envs.endings import margins_of, scores_if
from ...games.table import Table
from .by_the_rules import solve_by_the_rules
from .fast import solve_fast
from .position import Position, position_of, require_two_sides
from .state import CARD_POINTS, NULL, SEATS


def double_dummy(env: EnvLike, *, threads: int | None = None) -> Floats:
    """For each legal card, what the chooser's side ends the hand with if all then play perfectly with every card shown.

    That is tricks; or card points in a game that counts them, with a widow's going to the declarer; or 1 and 0 for
    winning and losing a null. Any other action has NaN. The result is [actions], or [games, actions] for a batch, in
    which a game that is over has only NaN. Each thread takes at most 136 MB.

    Args:
        env: an AEC or a batch environment of a game that declares its `counts`, once the play has begun.
        threads: for a batch. By default, every core.
    """
    table, unwrapped = table_of(env), getattr(env, "unwrapped", env)
    assert isinstance(unwrapped, TableEnv)
    require_two_sides(table)
    rows, cancelled = simulator_of(unwrapped).rows.copy(), threading.Event()
    playing = np.flatnonzero(rows["legal"])
    positions = [position_of(table, rows[game]) for game in playing]

    def stop_if_abandoned() -> None:
        if cancelled.is_set():
            raise InterruptedError

    def solve(position: Position) -> dict[int, int]:
        return for_the_chooser(position, solved(table, position, stop_if_abandoned))

    values = np.full((len(rows), table.setup.actions), np.nan)
    first = [solve(position) for position in positions[:1]]  # it may compile, which only this thread can interrupt
    others = map_in_threads(solve, positions[1:], thread_count(threads), cancelled) if len(positions) > 1 else ()
    for game, by_card in zip(playing, chain(first, others), strict=True):
        values[game, list(by_card)] = list(by_card.values())
    return values if isinstance(unwrapped, BatchEnv) else values[0]


def solved(table: Table, position: Position, stop_if_abandoned: Callable[[], None] = lambda: None) -> dict[int, int]:
    """For each legal card, how much of the stake the counted side then takes."""
    if has_a_fast_solver(table) and position.stake:
        return solve_fast(position, stop_if_abandoned)
    return solve_by_the_rules(table, position, stop_if_abandoned)


def has_a_fast_solver(table: Table) -> bool:
    game = table.description.trick_game
    if game is None or not game.counts:
        return False
    may_end_early = game.ends_early and table.rules_digest  # in our own games, only a null does
    return not (game.legal_cards or may_end_early or table.num_players > SEATS)


def for_the_chooser(position: Position, gains: dict[int, int]) -> dict[int, int]:
    ends = {card: position.taken + gain for card, gain in gains.items()}
    is_counted = position.side >> position.hand.turn & 1
    return ends if is_counted else {card: position.total - end for card, end in ends.items()}


def exact_margins_of(table: Table, world: Row, stop_if_abandoned: Callable[[], None]) -> Floats:
    """[actions]: the chooser's margin after each legal card, if the hand is scored as its double-dummy result."""
    position, margins = position_of(table, world), np.zeros(table.setup.actions)
    gains = solved(table, position, stop_if_abandoned)
    for gain in set(gains.values()):
        scores = scores_if(table, world, members(position.side)[0], *_ending(position, gain))
        margins[[card for card in gains if gains[card] == gain]] = margins_of(table, scores)[world["turn"]]
    return margins


def _ending(position: Position, gain: int) -> tuple[int, int, bool]:
    """Some tricks and cards that would give the counted side that much, and whether it has the last trick."""
    left = int(position.row["hand_size"]) - position.hand.tricks_done
    if position.objective != CARD_POINTS:
        tricks = 1 - gain if position.objective == NULL else gain
        return tricks, -1 if tricks else 0, tricks == left
    if gain in (0, position.stake):
        return (left, -1, True) if gain else (0, 0, False)
    subsets = {0: 0}
    for card in members(sum(int(position.row["hands"][seat]) for seat in position.seats) | position.trick):
        subsets = {worth + position.points[card]: cards | 1 << card for worth, cards in subsets.items()} | subsets
    has_the_last = gain not in subsets
    tricks = min(max(round(left * gain / position.stake), 1), left - 1)
    return tricks, subsets[gain - position.last_trick * has_the_last], has_the_last
