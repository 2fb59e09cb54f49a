"""Calling the rules that a `TrickGame` has written, and checking their answers.

The rules are compiled apart from the engine, so editing one never recompiles a kernel. A row holds the address of its
game's rulebook, which is an array of 64-bit words: the addresses of some C functions, and then the cards' orders.
Each function takes a row, a rule's number and two arguments.
"""

import threading
from typing import Any

from llvmlite import ir
from numba import types

from .actions import is_legal
from .bits import intrinsic
from .cards import NO_CARDS, Cards, holds, just, lowest, suit_of
from .jit import compiled, inlined
from .row import NO_BID, Row

RULE_NAMES = ("score", "legal_cards", "may_bid", "trump", "before_play", "ends_early", "heuristic")
SCORE, LEGAL_CARDS, MAY_BID, TRUMP, BEFORE_PLAY, ENDS_EARLY, HEURISTIC = range(7)
IN_PYTHON, WORD_MISTAKE, NOTE_MISREADING, FIRST_ORDER = range(7, 11)
"""The rulebook's places after the compiled rules. The three functions there are Python's."""
FAILED = -(2**62)
"""The answer of a rule that raised an exception."""

report = threading.local()
"""A kernel cannot put words in an exception, so WORD_MISTAKE leaves them here, as `message`, just before."""


class RuleError(ValueError):
    """A mistake in a game's rules."""

    def __init__(self, message: str | None = None) -> None:
        super().__init__(report.message if message is None else message)


@intrinsic
def _call(typing_context: Any, address: Any, game: Any, rule: Any, first: Any, second: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(ir.IntType(64), [argument.type for argument in args[1:]])
        return builder.call(builder.inttoptr(args[0], kind.as_pointer()), args[1:])

    return types.int64(types.int64, game, types.int64, types.int64, types.int64), emit


@intrinsic
def _load(typing_context: Any, address: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(builder.inttoptr(args[0], ir.IntType(64).as_pointer()))

    return types.int64(types.int64), emit


@inlined
def look_up(game: Row, place: int) -> int:
    """A word of the rulebook."""
    return int(_load(game.rules + 8 * place))


@inlined
def has_rule(game: Row, rule: int) -> bool:
    return holds(game.written_rules, rule)


@inlined
def ask(game: Row, rule: int, argument: int) -> int:
    """A rule's answer, unchecked. Where compiled code might not mean what Python does, it leaves it to Python."""
    function = look_up(game, rule)
    answer = _call(function, game, rule, argument, 0) if function else FAILED
    if answer == FAILED or game.compares:
        game.answer = FAILED
        _call(look_up(game, IN_PYTHON), game, rule, argument, answer)
        return game.answer
    return int(answer)


@compiled
def fail(game: Row, rule: int, argument: int, answer: int) -> None:
    _call(look_up(game, WORD_MISTAKE), game, rule, argument, answer)
    game.legal = NO_CARDS  # so that nobody can play on from here
    raise RuleError


@inlined
def report_misreading(game: Row) -> None:
    """From now on, no redeal of this game will rely on what its plays seem to show."""
    game.misread = True
    _call(look_up(game, NOTE_MISREADING), game, LEGAL_CARDS, 0, 0)


@inlined
def allowed_cards(game: Row, held: Cards) -> Cards:
    cards = ask(game, LEGAL_CARDS, held)
    if not cards or cards & ~held:
        fail(game, LEGAL_CARDS, held, cards)
    return cards


@compiled
def allowed_bids(game: Row) -> int:
    bids = 0
    for bid in range(game.num_bids):
        answer = ask(game, MAY_BID, bid) if has_rule(game, MAY_BID) else 1
        if answer == FAILED:
            fail(game, MAY_BID, bid, answer)
        if answer:
            bids |= just(bid)
    if not bids:
        fail(game, MAY_BID, NO_BID, 0)
    return bids


@compiled
def chosen_trump(game: Row) -> Cards:
    suit = ask(game, TRUMP, 0)
    if suit and (suit & ~game.deck or suit != suit_of(game.suits, lowest(suit))):
        fail(game, TRUMP, 0, suit)
    return suit


@inlined
def ends_early(game: Row) -> bool:
    answer = ask(game, ENDS_EARLY, 0) if has_rule(game, ENDS_EARLY) else 0
    if answer == FAILED:
        fail(game, ENDS_EARLY, 0, answer)
    return answer != 0


@compiled
def score_hand(game: Row) -> None:
    for seat in range(game.players):
        score = ask(game, SCORE, seat)
        unlike_partner = seat >= game.num_teams and score != game.scores[seat - game.num_teams]
        if unlike_partner or not game.lowest_score <= score <= game.highest_score:
            fail(game, SCORE, seat, score)
        game.scores[seat] = score


@inlined
def advised_choice(game: Row) -> int:
    """The heuristic's. It is also told the row's `legal`."""
    held = game.hands[game.turn]
    choice = ask(game, HEURISTIC, held)
    if not is_legal(game, choice):
        fail(game, HEURISTIC, held, choice)
    return choice
