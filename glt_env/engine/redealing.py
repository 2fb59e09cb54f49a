"""Dealing the unseen cards again, uniformly among the deals that fit all that player 0 has seen.

The holders are the face-down stock (holder 0) and the other players. Each has room for a known number of cards, and a
player cannot hold a card that their own plays show they lack. Dealing greedily would be biased, so `count_deals` first
counts the ways to finish from every combination of room left, and `redeal` gives each card out in proportion.
"""

import numpy as np
from numpy.typing import NDArray

from .cards import NO_CARDS, count, highest, holds, just, lowest, nth_lowest, without_lowest
from .chance import random_below, random_fraction
from .jit import compiled, inlined
from .knowledge import unseen_by
from .row import MAX_SEATS, Row
from .tricks import stock_size

# A combination of room left is one index into `ways`, with four bits for each holder.
ROOM_BITS = 4
MAX_ROOM = (1 << ROOM_BITS) - 1
DealCounts = NDArray[np.float64]


def new_deal_counts() -> DealCounts:
    """Scratch space for `count_deals`."""
    return np.empty(1 << (ROOM_BITS * MAX_SEATS))


@inlined
def _one_place(holder: int) -> int:
    return 1 << (ROOM_BITS * holder)


@inlined
def _room(rooms: int, holder: int) -> int:
    return (rooms >> (ROOM_BITS * holder)) & MAX_ROOM


@inlined
def _all_rooms(game: Row) -> int:
    rooms = stock_size(game) - count(game.face_up)
    for player in range(1, game.players):
        rooms += max(game.hand_size - count(game.played_by[player]), 0) * _one_place(player)
    return rooms


@inlined
def _ways_if_given(game: Row, counts: DealCounts, rooms: int, holder: int, card: int) -> float:
    if not _room(rooms, holder) or (holder and holds(game.lacks[holder], card)):
        return 0.0
    return float(counts[rooms - _one_place(holder)])


@compiled
def count_deals(game: Row, counts: DealCounts) -> float:
    """Fill in `ways`, and return how many deals fit. With room for n cards, the n lowest unseen ones are to deal."""
    full, unseen = _all_rooms(game), unseen_by(game, 0)
    counts[0], rooms, cards = 1.0, 0, 0
    while rooms != full:
        holder = 0
        while _room(rooms, holder) == _room(full, holder):  # count up, as an odometer does
            cards -= _room(rooms, holder)
            rooms -= _room(rooms, holder) * _one_place(holder)
            holder += 1
        rooms, cards = rooms + _one_place(holder), cards + 1
        card, total = nth_lowest(unseen, cards - 1), 0.0
        for holder in range(game.players):
            total += _ways_if_given(game, counts, rooms, holder, card)
        counts[rooms] = total
    return float(counts[full]) if cards == count(unseen) else 0.0


@compiled
def redeal(game: Row, counts: DealCounts) -> None:
    """Deal the unseen cards from the row's own random stream. `count_deals` must have found at least one way."""
    rooms, unseen = _all_rooms(game), unseen_by(game, 0)
    top, stacked = game.players * game.hand_size + count(game.face_up), 0
    for player in range(1, game.players):
        game.hands[player] = NO_CARDS
    while unseen:
        card = highest(unseen)
        unseen &= ~just(card)
        lot, taker = random_fraction(game) * counts[rooms], 0
        for holder in range(game.players):
            share = _ways_if_given(game, counts, rooms, holder, card)
            if share and lot >= 0:
                taker, lot = holder, lot - share
        rooms -= _one_place(taker)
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
        cards = game.hands[player] | game.played_by[player]
        for place in range(game.hand_size):
            game.deal[player * game.hand_size + place] = lowest(cards)
            cards = without_lowest(cards)
