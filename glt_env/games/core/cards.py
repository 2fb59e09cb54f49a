"""Sets of cards. A set is a bit mask over card ids; within a suit, a higher id is a higher rank."""

from collections.abc import Sequence
from itertools import accumulate

from .bits import count_ones, leading_zeros, ones, trailing_zeros
from .jit import inlined

Cards = int
Suits = tuple[Cards, ...]
NO_CARDS = 0


def suits_of_sizes(sizes: Sequence[int]) -> Suits:
    return tuple(((1 << size) - 1) << (end - size) for size, end in zip(sizes, accumulate(sizes), strict=True))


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
    for _ in range(index):
        cards = without_lowest(cards)
    return lowest(cards)


@inlined
def above(card: int) -> Cards:
    return ~ones(card + 1)


@inlined
def below(card: int) -> Cards:
    return ones(card)


@inlined
def lowest_cards(suits: Suits) -> Cards:
    cards = NO_CARDS
    for suit in suits:
        cards |= suit & -suit
    return cards


@inlined
def outranked_by(suits: Suits, cards: Cards) -> Cards:
    """Every card that has a higher card of its own suit in the set."""
    # Smear the set downwards by 1, 2, 4 and 8 ranks, in all suits at once. `inside` keeps it from the suit below.
    inside = ~lowest_cards(suits) >> 1
    found = cards >> 1 & inside
    for ranks in (1, 2, 4, 8):
        found |= found >> ranks & inside
        inside &= inside >> ranks
    return found


@inlined
def outranking(suits: Suits, cards: Cards) -> Cards:
    """Every card that has a lower card of its own suit in the set."""
    inside = (suits[-1] | suits[-1] - 1) & ~lowest_cards(suits)
    found = cards << 1 & inside
    for ranks in (1, 2, 4, 8):
        found |= found << ranks & inside
        inside &= inside << ranks
    return found


@inlined
def suits_in(suits: Suits, cards: Cards) -> Cards:
    """The whole of every suit of which the set has a card."""
    return cards | outranked_by(suits, cards) | outranking(suits, cards)


@inlined
def suit_of(suits: Suits, card: int) -> Cards:
    found = NO_CARDS
    for suit in suits:
        found = suit if holds(suit, card) else found
    return found
