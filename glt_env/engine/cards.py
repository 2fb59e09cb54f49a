"""Sets of cards. A set is a bit mask over card ids; within a suit, a higher id is a higher rank."""

from collections.abc import Sequence
from itertools import accumulate

from .bits import count_ones, leading_zeros, ones, trailing_zeros
from .jit import inlined

Cards = int
Suits = int
"""How a deck divides into suits: the set of each suit's highest card. Each suit starts just above the one before."""
NO_CARDS = 0


def whole_suits(sizes: Sequence[int]) -> tuple[Cards, ...]:
    """All the cards of each suit, in a deck whose suits have these sizes."""
    return tuple(ones(size) << (end - size) for size, end in zip(sizes, accumulate(sizes), strict=True))


def suits_of(whole: Sequence[Cards]) -> Suits:
    return sum(just(suit.bit_length() - 1) for suit in whole)


def members(cards: Cards) -> list[int]:
    """The ids in a set, ascending. For Python code; compiled code takes `lowest` until none is left."""
    return [card for card in range(64) if int(cards) >> card & 1]


@inlined
def just(card: int) -> Cards:
    return 1 << card


@inlined
def holds(cards: Cards, card: int) -> bool:
    return (cards >> card) & 1 == 1


@inlined
def count(cards: Cards) -> int:
    return int(count_ones(cards))


@inlined
def lowest(cards: Cards) -> int:
    return int(trailing_zeros(cards))


@inlined
def highest(cards: Cards) -> int:
    return int(63 - leading_zeros(cards))


@inlined
def without_lowest(cards: Cards) -> Cards:
    return cards & (cards - 1)


@inlined
def nth_lowest(cards: Cards, index: int) -> int:
    # A loop of random length is mispredicted, so the first steps always run, and those past `index` drop nothing.
    for step in range(8):
        cards &= cards - (step < index)
    for _ in range(8, index):
        cards = without_lowest(cards)
    return lowest(cards)


@inlined
def above(card: int) -> Cards:
    return ~ones(card + 1)


@inlined
def below(card: int) -> Cards:
    return ones(card)


@inlined
def suit_starts(suits: Suits) -> Cards:
    """The lowest card of each suit, and then the place where one more suit would start."""
    return suits << 1 | 1


@inlined
def outranked_by(suits: Suits, cards: Cards) -> Cards:
    """Every card that has a higher card of its own suit in the set."""
    # Smear the set downwards by 1, 2, 4 and 8 ranks, in all suits at once. `inside` keeps it from the suit below.
    inside = ~suits & below(highest(suits))
    found = cards >> 1 & inside
    found |= found >> 1 & inside
    inside &= inside >> 1
    found |= found >> 2 & inside
    inside &= inside >> 2
    found |= found >> 4 & inside
    inside &= inside >> 4
    found |= found >> 8 & inside
    inside &= inside >> 8
    if inside:  # a suit has more than 16 cards
        found |= found >> 16 & inside
        found |= found >> 32 & inside & inside >> 16
    return found


@inlined
def outranking(suits: Suits, cards: Cards) -> Cards:
    """Every card that has a lower card of its own suit in the set."""
    # Subtracting 1 in each suit flips every bit up to its lowest card. Its top card keeps the borrow within the suit.
    stopped = cards | suits
    return ~(stopped ^ (stopped - suit_starts(suits)))


@inlined
def suits_in(suits: Suits, cards: Cards) -> Cards:
    """The whole of every suit of which the set has a card."""
    return cards | outranked_by(suits, cards) | outranking(suits, cards)


@inlined
def suit_bounds(suits: Suits, card: Cards) -> tuple[Cards, Cards]:
    """For a set of one card: the lowest card of its suit, and the lowest card of the next suit."""
    starts, up_to_card = suit_starts(suits), 2 * card - 1
    later = starts & ~up_to_card
    return just(highest(starts & up_to_card)), later & -later


@inlined
def suit_of(suits: Suits, card: int) -> Cards:
    first, end = suit_bounds(suits, just(card))
    return end - first
