"""Finding the rows that a player cannot tell apart."""

import numpy as np
from numpy.typing import NDArray

from ..engine.arrays import Integers
from ..engine.cards import count
from ..engine.chance import stream_for
from ..engine.jit import kernel
from ..engine.row import Rows
from ..engine.view_keys import view_key

EMPTY = -1


@kernel
def write_views(games: Rows, keys: Integers, choices: Integers) -> None:
    """For the player on turn in each row: the key of their view, and how many choices they have."""
    for index in range(len(games)):
        keys[index] = view_key(games[index])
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
    """The key of each row's information state, and its number of choices."""
    keys, choices = np.empty((2, len(games)), np.int64)
    write_views(games, keys, choices)
    return keys, choices


def distinct(groups: Integers, keys: Integers) -> tuple[Integers, Integers]:
    """A number for each entry, which equal keys of one group share; and the first entry that has each number."""
    numbers, firsts = np.empty((2, len(keys)), np.int64)
    slots = np.full(2 << len(keys).bit_length(), EMPTY, np.int32)
    found = number_pairs(groups, np.ascontiguousarray(keys), slots, numbers, firsts)
    return numbers, firsts[:found]
