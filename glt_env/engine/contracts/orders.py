"""The cards' present order, in which a card's suit and rank need not be the printed ones.

The rulebook has a table for each order: first no trump, then each suit as trump, then the game's own. A table has each
card's suit, then the higher cards of each card's suit, the trumps, and whether it is the printed order.
"""

from ..cards import Cards, below, count, holds, lowest
from ..jit import inlined
from ..row import MAX_CARDS, Row
from ..rule_calls import FIRST_ORDER, look_up

SUIT_OF, HIGHER = 0, MAX_CARDS
TRUMPS, IS_PRINTED, ORDER_SIZE = range(2 * MAX_CARDS, 2 * MAX_CARDS + 3)


@inlined
def suit_in_order(game: Row, card: int) -> Cards:
    return look_up(game, game.order_at + SUIT_OF + card)


@inlined
def higher_in_order(game: Row, card: int) -> Cards:
    return look_up(game, game.order_at + HIGHER + card)


@inlined
def is_as_printed(game: Row) -> bool:
    return look_up(game, game.order_at + IS_PRINTED) != 0


@inlined
def cards_that_beat(game: Row, card: int) -> Cards:
    return higher_in_order(game, card) | (0 if holds(game.trump, card) else game.trump)


@inlined
def _use_table(game: Row, table: int) -> None:
    game.order_at = FIRST_ORDER + table * ORDER_SIZE
    game.trump = look_up(game, game.order_at + TRUMPS)


@inlined
def make_trump(game: Row, suit: Cards) -> None:
    """The printed order, with a whole suit as trump or with none."""
    _use_table(game, 1 + count(game.suits & below(lowest(suit))) if suit else 0)


@inlined
def use_own_order(game: Row, order: int) -> None:
    game.order = order
    _use_table(game, 1 + count(game.suits) + order)
