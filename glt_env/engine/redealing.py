"""Dealing the unseen cards again, uniformly among the deals that fit all that player 0 has seen.

The holders are the stock (holder 0) and the other players. Each has room for a known number of cards, and there are
cards that they cannot hold. Dealing greedily would be biased, so `count_deals` first counts the ways to finish from
every combination of room left, and `redeal` gives each card out in proportion. Given a weight for each card with each
holder, a deal counts as the product of its cards' weights, and is drawn in proportion to that.
"""

import math

import numpy as np

from .arrays import Floats
from .cards import NO_CARDS, Cards, count, highest, holds, just, lowest, nth_lowest, without_lowest
from .chance import random_below, random_fraction
from .hidden_moves import dealt_hand, hidden_in_hand, hidden_in_stock, turned_from_hand
from .jit import compiled, inlined
from .knowledge import unseen_by
from .row import MAX_CARDS, MAX_SEATS, PASSING, Row

DealCounts = Floats
"""One for each combination of room left, which is a number with a digit for each holder, the stock's lowest.

The weights follow, from `MOST_COMBINATIONS` on, card by card.
"""

MOST_COMBINATIONS = math.ceil((MAX_CARDS / MAX_SEATS + 1) ** MAX_SEATS)
"""A product of rooms is largest when they are equal."""

# While dealing, the room that each holder has left is also kept in one integer, with a byte for each.
_BYTE = 8


def new_deal_counts() -> DealCounts:
    """Scratch space for `count_deals`, with equal weights."""
    counts = np.empty(MOST_COMBINATIONS + MAX_CARDS * MAX_SEATS)
    weights_in(counts).fill(1.0)
    return counts


def weights_in(counts: DealCounts) -> Floats:
    """[cards, holders], to write to."""
    return counts[MOST_COMBINATIONS:].reshape(MAX_CARDS, MAX_SEATS)


@inlined
def room_of(game: Row, holder: int) -> int:
    """How many of the unseen cards a holder has."""
    return hidden_in_hand(game, holder) if holder else hidden_in_stock(game)


@inlined
def cards_to_share(game: Row) -> Cards:
    return unseen_by(game, 0) & ~(game.passed[0] if game.phase == PASSING else NO_CARDS)


@inlined
def cannot_hold(game: Row, holder: int) -> Cards:
    """What the play has shown that a holder lacks, and the cards that player 0 passed to someone else."""
    shown = game.lacks[holder] if holder and not game.misread else NO_CARDS
    return shown if holder == game.pass_offset else shown | game.passed[0]


@inlined
def _one_place(holder: int) -> int:
    return 1 << (_BYTE * holder)


@inlined
def _room(rooms: int, holder: int) -> int:
    return (rooms >> (_BYTE * holder)) & 0xFF


@inlined
def _all_rooms(game: Row) -> tuple[int, int]:
    """Every holder's room, and the place of that combination among the counts."""
    rooms, combinations = 0, 1
    for holder in range(game.players):
        rooms += room_of(game, holder) * _one_place(holder)
        combinations *= room_of(game, holder) + 1
    return rooms, combinations - 1


@inlined
def _may_take(game: Row, rooms: int, holder: int, card: int) -> bool:
    return _room(rooms, holder) > 0 and not holds(cannot_hold(game, holder), card)


@inlined
def _weight(counts: DealCounts, holder: int, card: int) -> float:
    return float(counts[np.uint64(MOST_COMBINATIONS + card * MAX_SEATS + holder)])


@compiled
def count_deals(game: Row, counts: DealCounts) -> float:
    """Fill in `counts`, and return in how many ways the unseen cards can be shared out, as sets.

    With room for n cards, the n lowest unseen ones are to deal.
    """
    (full, last), unseen = _all_rooms(game), cards_to_share(game)
    counts[0], rooms, cards = 1.0, 0, 0
    for combination in range(1, last + 1):
        holder = 0
        while _room(rooms, holder) == _room(full, holder):  # count up, as an odometer does
            cards -= _room(rooms, holder)
            rooms -= _room(rooms, holder) * _one_place(holder)
            holder += 1
        rooms, cards = rooms + _one_place(holder), cards + 1

        card, total, stride = nth_lowest(unseen, cards - 1), 0.0, 1
        for holder in range(game.players):
            if _may_take(game, rooms, holder, card):
                total += counts[np.uint64(combination - stride)] * _weight(counts, holder, card)
            stride *= _room(full, holder) + 1
        counts[combination] = total
    return float(counts[last]) if cards == count(unseen) else 0.0


@compiled
def redeal(game: Row, counts: DealCounts) -> None:
    """Share out the unseen cards from the row's own random stream. `count_deals` must have found at least one way."""
    (full, combination), unseen = _all_rooms(game), cards_to_share(game)
    rooms, top, stacked = full, game.cards - room_of(game, 0), 0
    for player in range(1, game.players):
        game.hands[player] &= game.shown

    while unseen:
        card = highest(unseen)
        unseen &= ~just(card)
        lot, taker, after, stride = random_fraction(game) * counts[combination], 0, 0, 1
        for holder in range(game.players):
            share = counts[np.uint64(combination - stride)] if _may_take(game, rooms, holder, card) else 0.0
            share *= _weight(counts, holder, card)
            if share and lot >= 0:
                taker, after, lot = holder, combination - stride, lot - share
            stride *= _room(full, holder) + 1
        rooms, combination = rooms - _one_place(taker), after
        if taker:
            game.hands[taker] |= just(card)
        else:
            place = top + random_below(game, stacked + 1)
            game.deal[top + stacked] = game.deal[place]
            game.deal[place] = card
            stacked += 1


@compiled
def record_deal(game: Row) -> None:
    """Make the row's deal agree with its hands, so that the hand can be replayed from its start."""
    for player in range(game.players):
        last = turned_from_hand(game, player)
        cards = dealt_hand(game, player) & ~last
        for place in range(game.hand_size):
            game.deal[player * game.hand_size + place] = lowest(cards or last)
            cards = without_lowest(cards)
