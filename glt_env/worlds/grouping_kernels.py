"""Finding the rows that a player cannot tell apart."""

import numpy as np
from numpy.typing import NDArray

from ..engine.arrays import Integers
from ..engine.cards import NO_CARDS, count, just
from ..engine.chance import stream_for
from ..engine.history import seat_at
from ..engine.jit import inlined, kernel
from ..engine.row import Row, Rows
from ..engine.tricks import stock_card

EMPTY = -1


@inlined
def _view_key(game: Row) -> np.uint64:
    """A hash of all that the player on turn has seen of this hand, with seats counted from their own.

    Tabular policies are stored under these keys, so the result must never change.
    """
    key = stream_for(np.uint64(game.hands[game.turn]), (game.dealer - game.turn) % game.players)
    for trick in range(min(game.tricks_done + 1, game.hand_size)):
        key = stream_for(key, game.tricks[trick])
    for place in range(game.seats):
        key = stream_for(key, game.played_by[seat_at(game, game.turn, place)])
    turned_up = NO_CARDS
    for depth in range(count(game.face_up)):
        turned_up |= just(stock_card(game, depth))
        if depth + 1 >= game.opening:  # the opening cards have no order, but the later ones do
            key = stream_for(key, turned_up)
    return key


@kernel
def write_views(games: Rows, keys: Integers, choices: Integers) -> None:
    """For the player on turn in each row: the key of their view, and how many cards they may play."""
    for index in range(len(games)):
        keys[index] = _view_key(games[index])
        choices[index] = count(games[index].legal)


@kernel
def number_pairs(
    groups: Integers, keys: Integers, slots: NDArray[np.int32], numbers: Integers, firsts: Integers
) -> int:
    """Number the distinct (group, key) pairs in order of appearance, and return how many there are.

    `slots` is an empty hash table, whose size is a power of two and more than the number of pairs.
    """
    found, last_slot = 0, len(slots) - 1
    for index in range(len(keys)):
        slot = np.int64(stream_for(np.uint64(keys[index]), groups[index])) & last_slot
        while slots[slot] != EMPTY and (keys[slots[slot]] != keys[index] or groups[slots[slot]] != groups[index]):
            slot = (slot + 1) & last_slot
        if slots[slot] == EMPTY:
            slots[slot] = firsts[found] = index
            numbers[index] = found
            found += 1
        else:
            numbers[index] = numbers[slots[slot]]
    return found


def views(games: Rows) -> tuple[Integers, Integers]:
    """The key of each row's information state, and its number of legal cards."""
    keys, choices = np.empty((2, len(games)), np.int64)
    write_views(games, keys, choices)
    return keys, choices


def distinct(groups: Integers, keys: Integers) -> tuple[Integers, Integers]:
    """A number for each entry, which equal keys of one group share; and the first entry that has each number."""
    numbers, firsts = np.empty((2, len(keys)), np.int64)
    slots = np.full(2 << len(keys).bit_length(), EMPTY, np.int32)
    found = number_pairs(groups, np.ascontiguousarray(keys), slots, numbers, firsts)
    return numbers, firsts[:found]
