"""Calling the rules that a `TrickGame` has written, and checking their answers.

The rules are compiled apart from the engine, and a row holds their address. So editing one never recompiles a kernel.
"""

import threading
from typing import Any

from llvmlite import ir
from numba import types

from .bits import intrinsic
from .cards import NO_CARDS, Cards, holds, just, lowest, suit_of
from .jit import compiled, inlined
from .row import NO_BID, Row
from .tricks import whole_deck

RULE_NAMES = ("score", "legal_cards", "may_bid", "trump")
SCORE, LEGAL_CARDS, MAY_BID, TRUMP = range(4)
FAILED = -(2**62)
"""The answer of a rule that raised an exception."""

report = threading.local()
"""A kernel cannot put words in an exception, so the row's reporter leaves them here, as `message`, just before."""


class RuleError(ValueError):
    """A mistake in a game's rules."""

    def __init__(self, message: str | None = None) -> None:
        super().__init__(report.message if message is None else message)


@intrinsic
def _call(typing_context: Any, address: Any, game: Any, *numbers: Any) -> Any:
    """Call the C function at an address with a row and some integers."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        integers = [builder.extract_value(args[2], index) for index in range(len(numbers))]
        kind = ir.FunctionType(ir.IntType(64), [args[1].type, *(integer.type for integer in integers)])
        return builder.call(builder.inttoptr(args[0], kind.as_pointer()), [args[1], *integers])

    return types.int64(types.int64, game, types.StarArgTuple([types.int64] * len(numbers))), emit


@inlined
def has_rule(game: Row, rule: int) -> bool:
    return holds(game.written_rules, rule)


@inlined
def ask(game: Row, rule: int, argument: int) -> int:
    """A rule's answer, unchecked."""
    return int(_call(game.rules, game, rule, argument))


@compiled
def _fail(game: Row, rule: int, argument: int, answer: int) -> None:
    _call(game.reporter, game, rule, argument, answer)
    game.legal = NO_CARDS  # so that nobody can play on from here
    raise RuleError


@inlined
def allowed_cards(game: Row, held: Cards) -> Cards:
    cards = ask(game, LEGAL_CARDS, held)
    if not cards or cards & ~held:
        _fail(game, LEGAL_CARDS, held, cards)
    return cards


@compiled
def allowed_bids(game: Row) -> int:
    bids = 0
    for bid in range(game.num_bids):
        answer = ask(game, MAY_BID, bid) if has_rule(game, MAY_BID) else 1
        if answer == FAILED:
            _fail(game, MAY_BID, bid, answer)
        if answer:
            bids |= just(bid)
    if not bids:
        _fail(game, MAY_BID, NO_BID, 0)
    return bids


@compiled
def chosen_trump(game: Row) -> Cards:
    suit = ask(game, TRUMP, 0)
    if suit and (suit & ~whole_deck(game) or suit != suit_of(game.suits, lowest(suit))):
        _fail(game, TRUMP, 0, suit)
    return suit


@compiled
def score_hand(game: Row) -> None:
    for seat in range(game.players):
        score = ask(game, SCORE, seat)
        unlike_partner = seat >= game.num_teams and score != game.scores[seat - game.num_teams]
        if unlike_partner or not game.lowest_score <= score <= game.highest_score:
            _fail(game, SCORE, seat, score)
        game.scores[seat] = score
