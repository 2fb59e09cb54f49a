"""Codes that tell a set of cards suit by suit. Each suit's code lies where that suit's cards would.

A card's depth is the number of live cards above it in its suit, and its height the number below; the live cards are
those still to be played. So a suit reads the same whichever of its cards are gone.
"""

from .cards import NO_CARDS, Cards, Suits, count, suit_bounds, without_lowest
from .jit import inlined


@inlined
def lengths(suits: Suits, cards: Cards) -> int:
    """How many cards of each suit the set has, in unary."""
    code, first = NO_CARDS, 1
    while suits:
        end = 2 * (suits & -suits)
        code |= (first << count(cards & (end - first))) - first
        first, suits = end, without_lowest(suits)
    return code


@inlined
def depths_and_heights(suits: Suits, cards: Cards, live: Cards) -> tuple[int, int]:
    """In each suit, flag k tells that the set has a card of depth k; and of height k."""
    depths = heights = NO_CARDS
    while cards:
        card, cards = cards & -cards, without_lowest(cards)
        first, end = suit_bounds(suits, card)
        depths |= first << count(live & (end - 2 * card))
        heights |= first << count(live & (card - first))
    return depths, heights
