"""A worker's games, compiled: showing each decision, choosing with a standard network, moving, and the returns."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from glt_env.engine.actions import write_legal
from glt_env.engine.arrays import Flags, Integers
from glt_env.engine.bits import Bits
from glt_env.engine.cards import count, lowest
from glt_env.engine.jit import compiled, inlined, kernel
from glt_env.engine.row import Row, Rows
from glt_env.engine.tricks import hand_is_over
from glt_env.games.flow import Deals, play, settle_hand
from glt_env.games.views import write_state
from glt_env.networks.layer_kernels import BLOCK, Layers, Work, forward_pass
from glt_env.networks.sparse_kernels import Float32s, Packed

from .lopsided_kernels import perhaps_make_lopsided
from .policy_kernels import ILLEGAL, list_legal, log_softmax

SPARE_ROWS = BLOCK
"""A mask is written in whole vectors, which reach into the rows after it."""
FIRST_UNFINISHED, MOVES = range(2)
_GATHER_BITS = np.uint64(0x0102040810204080)
"""A word of eight bytes, each 0 or 1, times this has them as the bits of its top byte."""


class Log(NamedTuple):
    """A row for each real choice, in the order of play within a game. Forced moves have none."""

    games: Integers
    turns: Integers
    """How many rows the game had before."""
    movers: Integers
    learner: Flags
    """False where a fixed opponent moves."""
    states: Packed
    masks: Bits
    uniform: Float32s
    """The random number, from 0 to 1, that picks the action."""
    actions: Integers
    log_policy: Float32s
    importance: Float32s
    """The action's probability without exploration, over that with it."""
    values: Float32s
    """[rows, players], from the mover, clockwise."""
    rewards: Float32s
    """[rows, players], by seat: what is paid before the game's next row, scaled."""


class Tables(NamedTuple):
    """The games in progress."""

    games: Rows
    deals: Deals
    last_rows: Integers
    """[games]: each one's newest row in the log, or -1."""
    counts: Integers
    """Under FIRST_UNFINISHED and MOVES."""
    divisor: float
    """Of the rewards."""
    points_a_logit: float
    """For `_shape`; or 0 for no shaping."""
    lopsided: float
    """The share of the deals that are."""
    flags: Bits
    """Scratch space for a state. `words` is the same memory."""
    words: NDArray[np.uint64]
    by_seat: NDArray[np.float64]
    """[2, players]: more scratch space."""


@compiled
def _move(tables: Tables, index: int, choice: int, log: Log) -> None:
    game, row = tables.games[index], tables.last_rows[index]
    tables.counts[MOVES] += 1
    play(game, choice)
    if hand_is_over(game):
        scores, rewards = tables.by_seat[0], tables.by_seat[1]
        for seat in range(game.players):
            rewards[seat] = 0
        settle_hand(game, tables.deals[0], scores, rewards)
        for seat in range(game.players if row >= 0 else 0):  # what is paid before anyone has a choice teaches nothing
            log.rewards[row, seat] += rewards[seat] / tables.divisor
        if game.hands_left:
            perhaps_make_lopsided(game, tables.lopsided)


@compiled
def _shape(tables: Tables, game: Row, log: Log, row: int, row_before: int) -> None:
    """For `win`, whose one reward is too sparse to learn from, also pay each change in a rough chance of winning.

    The game's end takes it all back. That adds the same constant to every way of playing, so with no discount the best
    policy stays the same. This is potential-based shaping (Ng, Harada and Russell, 1999).
    """
    # The lead that multiplies the odds of winning by e grows as the root of the hands left.
    hands_left = float(game.hands_left)
    for team in range(game.num_teams if game.play_to else 0):
        hands_left = min(hands_left, 1 + (game.play_to - abs(game.totals[team])) / tables.points_a_logit)
    scale = game.score_sign / (game.score_unit * tables.points_a_logit * math.sqrt(hands_left))
    odds, best, total = tables.by_seat[0], -math.inf, 0.0
    for team in range(game.num_teams):
        best = max(best, scale * game.totals[team])
    for seat in range(game.players):
        odds[seat] = math.exp(scale * game.totals[seat] - best)
        total += odds[seat] * game.num_teams / game.players
    for seat in range(game.players):
        log.rewards[row, seat] -= odds[seat] / total / tables.divisor
        if row_before >= 0:
            log.rewards[row_before, seat] += odds[seat] / total / tables.divisor


@compiled
def _show(tables: Tables, index: int, log: Log, row: int) -> None:
    game, before = tables.games[index], tables.last_rows[index]
    log.games[row], log.movers[row], log.learner[row], log.importance[row] = index, game.turn, True, 1
    log.turns[row], tables.last_rows[index] = log.turns[before] + 1 if before >= 0 else 0, row
    write_legal(game, game.legal, log.masks[row], 0)
    end = write_state(game, tables.flags, 0)
    for at in range(end, end + 8):
        tables.flags[at] = 0
    for byte in range(log.states.shape[1]):
        log.states[row, byte] = tables.words[byte] * _GATHER_BITS >> np.uint64(56)
    for seat in range(game.players):
        log.rewards[row, seat] = log.values[row, seat] = 0
    if tables.points_a_logit:
        _shape(tables, game, log, row, before)


@compiled
def _show_next(tables: Tables, log: Log, start: int, most: int) -> int:
    """Bring the first unfinished games to their next choices, which become rows from `start` on. Returns their end."""
    end = start
    for index in range(tables.counts[FIRST_UNFINISHED], len(tables.games)):
        game = tables.games[index]
        while game.hands_left and count(game.legal) == 1:
            _move(tables, index, lowest(game.legal), log)
        if game.hands_left:
            _show(tables, index, log, end)
            end += 1
        elif end == start:
            tables.counts[FIRST_UNFINISHED] = index + 1
        if end - start == most:
            break
    return end


@inlined
def _make_moves(tables: Tables, log: Log, start: int, end: int) -> None:
    for row in range(start, end):
        index = log.games[row]
        _move(tables, index, log.actions[row] - tables.games[index].first_action, log)


@kernel
def advance(tables: Tables, log: Log, start: int, end: int) -> int:
    """Make the moves of these rows, which must be legal, and add a row for each unfinished game. Returns their end."""
    _make_moves(tables, log, start, end)
    return _show_next(tables, log, end, len(tables.games))


@kernel
def replay(tables: Tables, log: Log, moves: Bits, starts: Integers, ends: Integers, rewards: Float32s) -> int:
    """Make each game's recorded moves, with a row for each choice, and pay its `rewards`. Returns the log's end."""
    end = 0
    for index in range(len(starts)):
        game = tables.games[index]
        for move in range(starts[index], ends[index]):
            if count(game.legal) > 1:
                _show(tables, index, log, end)
                log.actions[end], end = moves[move], end + 1
            tables.counts[MOVES] += 1
            play(game, moves[move] - game.first_action)
        for seat in range(game.players if tables.last_rows[index] >= 0 else 0):
            log.rewards[tables.last_rows[index], seat] = rewards[index, seat] / tables.divisor
    return end


@compiled
def _choose(log: Log, row: int, epsilon: float, exploration: float, legal: Integers, chances: Float32s) -> None:
    """From the row's logits to its log-probabilities and an action, as `Collector._choose` does with torch."""
    log_policy, choices = log.log_policy[row], list_legal(log.masks[row], legal)
    best = log_softmax(log_policy, legal, choices, chances)
    if epsilon >= 0:  # DMC.behaviour
        for place in range(choices):
            chances[place] = (1 - epsilon) * (place == best) + epsilon / choices
            log_policy[legal[place]] = max(math.log(chances[place]), ILLEGAL)
    left, taken = 1.0 - log.uniform[row], best
    for place in range(choices):
        left -= (1 - exploration) * chances[place] + exploration / choices
        if left <= 0:
            taken = place
            break
    log.actions[row] = legal[taken]
    log.importance[row] = chances[taken] / ((1 - exploration) * chances[taken] + exploration / choices)


@kernel
def self_play(
    tables: Tables,
    log: Log,
    end: int,
    limit: int,
    layers: Layers,
    work: Work,
    epsilon: float,
    exploration: float,
    legal: Integers,
    chances: Float32s,
) -> int:
    """Play on until every game is over, or the log nears `limit` rows. Returns where the log then ends.

    It plays a block of games to their end before the next, so that they stay in the processor's cache.

    Args:
        epsilon: play epsilon-greedily. If it is negative, sample from the policy.
    """
    while end + BLOCK <= limit and tables.counts[FIRST_UNFINISHED] < len(tables.games):
        start, end = end, _show_next(tables, log, end, BLOCK)
        forward_pass(
            log.states[start:end],
            log.masks[start:end],
            0,
            layers,
            work,
            log.log_policy[start:end],
            log.values[start:end],
        )
        for row in range(start, end):
            _choose(log, row, epsilon, exploration, legal, chances)
        _make_moves(tables, log, start, end)
    return end


@kernel
def lambda_targets(log: Log, gamma: float, gae_lambda: float, later: Float32s, returns: Float32s) -> None:
    """The twin of `lambda_returns`, for a log. `returns` lie as its values do; `later` is [games, players] zeros."""
    players = returns.shape[1]
    for row in range(len(returns) - 1, -1, -1):
        game, seat = log.games[row], log.movers[row]
        for place in range(players):
            value, earned = log.values[row, place], log.rewards[row, seat] + later[game, seat]
            returns[row, place] = earned = value + log.importance[row] * (earned - value)
            later[game, seat] = gamma * (gae_lambda * earned + (1 - gae_lambda) * value) if log.learner[row] else earned
            seat = seat + 1 if seat + 1 < players else 0
