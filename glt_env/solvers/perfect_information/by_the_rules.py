"""A slower search on whole rows, for a game with its own `legal_cards` or `ends_early`, such as Belote.

It knows nothing of those rules, so it can skip no equivalent card and count no sure trick. It asks whether the counted
side can take some amount, and remembers bounds for the start of each trick.
"""

from collections.abc import Callable

import numpy as np

from ...engine.arrays import Integers
from ...engine.cards import NO_CARDS, highest, holds, just, lowest, members, without_lowest
from ...engine.jit import compiled, inlined, kernel
from ...engine.row import Row, Rows
from ...games.flow import play
from ...games.table import Table
from .position import Position
from .state import NULL, TRICKS

NODES_A_CALL, MOST_SLOT_BITS = 2**19, 21
HISTORY = {"won", "tricks_won", "tricks", "winners", "lacks"}
"""A rule that reads one of these can tell apart two ways of reaching the same cards."""

# A frame of the stack: what the side has gained before it, what is left, and the cards still to try.
GAINED, STAKE, UNTRIED, BEST_FIRST = range(4)
# The question.
TAKERS, MAXIMISERS, A_TRICK, NEED, DEPTH, ANSWER = range(6)
KEY, LOWER, UPPER, GOOD_LEAD = range(4)
_SCRAMBLE = 0x2545F4914F6CDD1D


def solve_by_the_rules(table: Table, position: Position, stop_if_abandoned: Callable[[], None]) -> dict[int, int]:
    """For each legal card, how much of the stake the counted side then takes."""
    row, rulebook = position.row, table.description.rulebook
    tricks = int(row["hand_size"] - row["tricks_done"])
    rows, frames = table.rows(tricks * table.num_players + 2), np.zeros((tricks * table.num_players + 2, 4), np.int64)
    rows[0] = row
    remembers = rulebook is not None and not HISTORY & rulebook.read_by("legal_cards", "ends_early")
    bounds = np.zeros((2 ** min(3 * tricks, MOST_SLOT_BITS) if remembers else 0, 4), np.int64)
    points = np.array(position.points or [0] * table.setup.cards, np.int64)
    # In a null it is the defenders who want the declarer to take a trick.
    is_null = position.objective == NULL
    maximisers, stake = (~position.side, tricks) if is_null else (position.side, position.stake)

    def can_take(card: int, need: int) -> bool:
        question = np.array([position.side, maximisers, position.objective in (TRICKS, NULL), need, 0, 0], np.int64)
        frames[0] = 0, stake, just(card), NO_CARDS
        while not _answer(rows, frames, question, points, bounds):
            stop_if_abandoned()
        return bool(question[ANSWER])

    values = {}
    for card in members(row["legal"]):
        lower, upper = 0, 1 if is_null else stake
        while lower < upper:
            middle = (lower + upper + 1) // 2
            lower, upper = (middle, upper) if can_take(card, middle) else (lower, middle - 1)
        values[card] = position.stake * (1 - lower) if is_null else lower
    return values


@inlined
def _key(game: Row) -> int:
    return game.played << 3 | game.leaders[game.tricks_done]


@inlined
def _slot(game: Row, bounds: Integers) -> int:
    return (_key(game) * _SCRAMBLE >> 32) & (len(bounds) - 1)


@compiled
def _step_down(rows: Rows, frames: Integers, depth: int, question: Integers, points: Integers) -> None:
    untried, game = frames[depth, UNTRIED], rows[depth + 1]
    card = highest(untried & frames[depth, BEST_FIRST]) if untried & frames[depth, BEST_FIRST] else lowest(untried)
    frames[depth, UNTRIED] &= ~just(card)
    rows[depth + 1] = rows[depth]
    play(game, card)
    gained, stake = frames[depth, GAINED], frames[depth, STAKE]
    if not game.led:
        worth, trick = question[A_TRICK], game.tricks[game.tricks_done - 1]
        while trick:
            worth, trick = worth + points[lowest(trick)], without_lowest(trick)
        worth = stake if game.tricks_done == game.hand_size else worth  # with any bonus for the last trick
        gained, stake = gained + worth * holds(question[TAKERS], game.leaders[game.tricks_done]), stake - worth
    frames[depth + 1, GAINED], frames[depth + 1, STAKE] = gained, stake if game.legal else 0
    is_an_enemys = game.led != 0 and holds(question[TAKERS], game.winning) != holds(question[TAKERS], game.turn)
    frames[depth + 1, UNTRIED], frames[depth + 1, BEST_FIRST] = game.legal, game.beating if is_an_enemys else NO_CARDS


@kernel
def _answer(rows: Rows, frames: Integers, question: Integers, points: Integers, bounds: Integers) -> bool:
    """Search on from the question's DEPTH. Returns False if it paused before it had the ANSWER."""
    depth = question[DEPTH]
    for _ in range(NODES_A_CALL):
        _step_down(rows, frames, depth, question, points)
        depth += 1
        game, need = rows[depth], question[NEED] - frames[depth, GAINED]
        lower, upper = 0, frames[depth, STAKE]
        if len(bounds) and not game.led and bounds[_slot(game, bounds), KEY] == _key(game):
            known = bounds[_slot(game, bounds)]
            lower, upper, frames[depth, BEST_FIRST] = known[LOWER], known[UPPER], known[GOOD_LEAD]
        if lower < need <= upper:
            continue

        answer = need <= lower
        while True:  # back up for as long as that settles the position before
            depth -= 1
            suits_the_mover = answer == holds(question[MAXIMISERS], rows[depth].turn)
            if frames[depth, UNTRIED] and not suits_the_mover:
                break
            if not depth:
                question[ANSWER] = answer
                return True
            if len(bounds) and not rows[depth].led:
                lead = rows[depth + 1].played & ~rows[depth].played if suits_the_mover else NO_CARDS
                _remember(rows[depth], frames[depth], question[NEED] - frames[depth, GAINED], answer, lead, bounds)
    question[DEPTH] = depth
    return False


@compiled
def _remember(game: Row, frame: Integers, need: int, answer: bool, lead: int, bounds: Integers) -> None:
    known = bounds[_slot(game, bounds)]
    if known[KEY] != _key(game):
        known[KEY], known[LOWER], known[UPPER], known[GOOD_LEAD] = _key(game), 0, frame[STAKE], NO_CARDS
    if answer:
        known[LOWER] = need
    else:
        known[UPPER] = need - 1
    known[GOOD_LEAD] = lead or known[GOOD_LEAD]
