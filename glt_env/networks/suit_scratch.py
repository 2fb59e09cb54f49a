"""Scratch space for the standard network's kernels. It is kept, since fresh memory costs more than a small batch."""

import threading
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from .sparse_kernels import Float32s, SparseRows
from .suit_kernels import BLOCK, CARD, CRITIC_SUIT, SUIT, Layers, Places, Work
from .suit_weights import aligned_zeros
from .vector_kernels import LANES

MOST_KEPT = 64


class Room(NamedTuple):
    """What a block needs."""

    numbers: tuple[int, ...]
    """For the inputs or the outputs of each layer."""
    widths: tuple[int, ...]
    rows: int
    """In the layer that has the most, which is when every card is legal."""

    @classmethod
    def of(cls, places: Places, layers: Layers) -> "Room":
        rows = np.full(len(layers.shapes), BLOCK)
        rows[[SUIT, CRITIC_SUIT, CARD]] *= len(places.suits), len(places.suits), len(places.cards)
        numbers = rows * layers.shapes[:, 1:].max(axis=1) + LANES  # a list of flags writes whole vectors
        return cls(tuple((numbers + -numbers % LANES).tolist()), tuple(layers.shapes[:, 2].tolist()), int(rows.max()))


def work_for(room: Room) -> Work:
    """This thread's own."""
    return _work(room, threading.get_ident())


def backward_work_for(room: Room) -> tuple[Float32s, SparseRows, Float32s]:
    """This thread's own scratch fields of a `Backward`."""
    return _backward_work(room, threading.get_ident())


@lru_cache(MOST_KEPT)
def _work(room: Room, thread: int) -> Work:
    size = sum(room.numbers)
    return Work(
        starts=np.cumsum([0, *room.numbers[:-1]], dtype=np.int64),
        widths=np.array(room.widths, np.int64),
        ends=np.zeros((len(room.numbers), room.rows + 1), np.uint32),
        units=np.zeros(size, np.uint32),
        values=np.zeros(size, np.float32),
        outputs=aligned_zeros(size),
        games=np.zeros(BLOCK, np.int64),
        legal=np.zeros((room.rows + 1, 2), np.int64),
    )


@lru_cache(MOST_KEPT)
def _backward_work(room: Room, thread: int) -> tuple[Float32s, SparseRows, Float32s]:
    largest = max(room.numbers)
    listed = SparseRows(np.zeros(room.rows + 1, np.uint32), np.zeros(largest, np.uint32), np.zeros(largest, np.float32))
    return aligned_zeros(sum(room.numbers)), listed, aligned_zeros(room.rows * room.widths[SUIT])
