"""Codes that tell a set of cards suit by suit. Each suit's code lies where that suit's cards would.

A card's depth is the number of live cards above it in its suit, and its height the number below; the live cards are
those still to be played. So a suit reads the same whichever of its cards are gone.
"""

from .bits import ones
from .cards import NO_CARDS, Cards, Suits, count, highest, just, lowest, lowest_cards, without_lowest
from .jit import inlined


@inlined
def lengths(suits: Suits, cards: Cards) -> int:
    """How many cards of each suit the set has, in unary."""
    code = NO_CARDS
    for suit in suits:
        code |= ones(count(cards & suit)) << lowest(suit)
    return code


@inlined
def depths_and_heights(suits: Suits, cards: Cards, live: Cards) -> tuple[int, int]:
    """In each suit, flag k tells that the set has a card of depth k; and of height k."""
    depths = heights = NO_CARDS
    while cards:
        card, cards = cards & -cards, without_lowest(cards)
        first, higher, lower = _around(suits, card)
        depths |= first << count(live & higher)
        heights |= first << count(live & lower)
    return depths, heights


@inlined
def _around(suits: Suits, card: Cards) -> tuple[Cards, Cards, Cards]:
    """The lowest card of a card's suit, and that suit's cards above and below it."""
    starts = lowest_cards(suits) | suits[-1] << 1 & ~suits[-1]  # and where one more suit would start
    first, later = just(highest(starts & (2 * card - 1))), starts & -2 * card
    return first, (later & -later) - 2 * card, card - first
