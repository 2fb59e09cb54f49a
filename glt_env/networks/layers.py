"""A standard network's layers: checking their weights, and laying them out for the kernels.

`training/networks/suit_network.py` has the same network in torch, and explains its design.
"""

import threading
from collections.abc import Mapping
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._checks import whole_number
from ..engine.bits import Bits
from ..games.table import Table
from .layer_kernels import ACTIONS, ALL_SUITS, BLOCK, FLAGS, GAMES, OWN_SUIT, SAME_ROW, SUITS, Layers, Link, Work
from .sparse_kernels import Float32s, Indices, Runs
from .vector_kernels import LANES

MAX_WIDTH, MAX_DEPTH, MAX_INPUTS = 4096, 16, 4096
CACHE_LINE = 64
MOST_CACHED = 64
_LINK = np.dtype([(name, np.int64) for name in Link._fields])

Weights = Mapping[str, NDArray[Any]]


class Sizes(NamedTuple):
    width: int
    depth: int
    suit_width: int
    card_width: int

    @classmethod
    def of(cls, architecture: Mapping[str, object]) -> "Sizes":
        limits = {name: MAX_DEPTH if name == "depth" else MAX_WIDTH for name in cls._fields}
        return cls(*(whole_number(f"its network's {name}", architecture.get(name), 1, limits[name]) for name in limits))


class Source(NamedTuple):
    """Something that a layer reads. The first two fields are those of a `Link`."""

    reads: int
    source: int
    size: int


class Part(NamedTuple):
    """The part of a stored layer that one link computes."""

    name: str
    outputs: slice
    inputs: slice
    has_bias: bool


class Shape(NamedTuple):
    """What the size of the scratch space follows from."""

    links: tuple[tuple[int, int], ...]
    """What each has a row for, and the longer of its inputs and its outputs."""
    suits: int
    actions: int


class PackedNetwork:
    """A copy of some weights, as the kernels take them. Weights that do not fit are a ValueError.

    Args:
        hidden: [suits, inputs], the entries of the state that the critic alone reads. Without it there is no critic.
    """

    def __init__(self, weights: Weights, sizes: Sizes, table: Table, hidden: Indices | None = None) -> None:
        self._weights, self._observed, self._size = weights, table.observation.size, 0
        self._links: list[Link] = []
        self._parts: list[Part] = []
        self._places: list[bytes] = []
        width, depth, suit_width, card_width = sizes
        suits, actions = len(table.description.suits), table.setup.actions
        suit_of = self._indices("suit_of", (table.setup.cards,), suits)
        suit_flags = self._flags(self._indices("suit_inputs", (suits, None)))
        action_flags = self._flags(self._indices("card_inputs", (actions, None)))
        table_flags = self._flags(self._indices("table_inputs", (None,)))

        suit = self._layer("suit", SUITS, suit_width, [suit_flags], has_bias=False)
        own_suit, all_suits = suit._replace(reads=OWN_SUIT), suit._replace(reads=ALL_SUITS)
        action = self._layer("card", ACTIONS, card_width, [action_flags, own_suit], has_bias=False)
        trunk = self._layer("trunk.0", GAMES, width, [all_suits, table_flags])
        for index in range(1, depth):
            trunk = self._layer(f"trunk.{index}", GAMES, width, [trunk])
        readout = self._layer("context", GAMES, 2 * card_width, [trunk], only=slice(card_width, None))
        shift = self._layer("context", GAMES, 2 * card_width, [trunk], only=slice(card_width))
        if hidden is not None:
            suit = self._layer("critic_suit", SUITS, card_width, [suit_flags, self._flags(hidden)], has_bias=False)
            critic = self._layer("critic.0", GAMES, width, [trunk, suit._replace(reads=ALL_SUITS)])
            critic = self._layer("critic.1", GAMES, width, [critic])
            self._layer("value", GAMES, table.num_players, [critic])

        links, heads = np.array(self._links, _LINK), (action.source, shift.source, readout.source)
        runs = _runs(tuple(self._places), zero=table.observation.fields["turn"].slice.start + 1)
        self.layers = Layers(links, self.zeros(), *runs, suit_of, suits, heads)
        self._shape = Shape(tuple((link.rows, max(link.inputs, link.outputs)) for link in self._links), suits, actions)
        for link, part in zip(self._links, self._parts, strict=True):
            bias = weights[f"{part.name}.bias"][part.outputs] if part.has_bias else 0
            _pack(self._matrix(part), bias, self.layers.weights[link.start :], link.inputs, link.outputs)

    @cached_property
    def transposed(self) -> Float32s:
        """What leads from each link's outputs back to the layer that it read."""
        numbers = self.zeros()
        for link, part in zip(self._links, self._parts, strict=True):
            if link.reads != FLAGS:
                _pack(self._matrix(part).T, 0, numbers[link.start :], link.outputs, link.inputs)
        return numbers

    def zeros(self, copies: int = 1) -> Float32s:
        """Laid out as the weights are."""
        return _aligned_zeros(copies * self._size)

    def unpacked(self, numbers: Float32s) -> dict[str, Float32s]:
        """From that layout back to the float arrays of a policy file."""
        arrays = {name: np.zeros(old.shape, np.float32) for name, old in self._weights.items() if old.dtype.kind == "f"}
        for link, part in zip(self._links, self._parts, strict=True):
            padded = _slabs(numbers[link.start :], link.inputs, link.outputs).reshape(link.outputs, -1)
            matrix = arrays[f"{part.name}.weight"][part.outputs, part.inputs]
            matrix[:] = padded[: len(matrix), 1 : 1 + matrix.shape[1]]
            if part.has_bias:
                arrays[f"{part.name}.bias"][part.outputs] = padded[: len(matrix), 0]
        return arrays

    def work(self) -> Work:
        """This thread's own space for one block. It is cached, since fresh memory costs more than a small batch."""
        return _work_for_a_block(self._shape, threading.get_ident())

    def new_work(self) -> Work:
        """Space for one block."""
        return _new_work(self._shape, BLOCK, BLOCK * self._shape.actions, False, None)

    def work_that_keeps(self, masks: Bits, spare: Work | None) -> Work:
        """Space for a whole batch. It takes over the memory of `spare`, if that is enough."""
        return _new_work(self._shape, len(masks), int(np.count_nonzero(masks)), True, spare)

    def _layer(
        self, name: str, rows: int, size: int, sources: list[Source], has_bias: bool = True, only: slice = slice(None)
    ) -> Source:
        """Add a link for each source. The stored layer has `size` outputs, and reads the sources side by side."""
        self._array(f"{name}.weight", (size, sum(source.size for source in sources)), "f")
        if has_bias:
            self._array(f"{name}.bias", (size,), "f")
        layer, column, outputs = len(self._links), 0, len(range(size)[only])
        for reads, source, columns in sources:
            read_so_far = [(link.reads, link.source) for link in self._links]
            listed_by = [*read_so_far, (reads, source)].index((reads, source))
            inputs = columns if reads == FLAGS else _padded(columns)
            self._links.append(Link(layer, rows, reads, source, listed_by, inputs, _padded(outputs), self._size))
            self._parts.append(Part(name, only, slice(column, column + columns), has_bias and not column))
            self._size += _padded(1 + inputs) * _padded(1 + outputs)  # enough for the transposed matrix too
            column += columns
        return Source(SAME_ROW, layer, outputs)

    def _flags(self, places: Indices) -> Source:
        start = len(self._places)
        self._places += [row.tobytes() for row in np.atleast_2d(places)]
        return Source(FLAGS, start, places.shape[-1])

    def _matrix(self, part: Part) -> NDArray[Any]:
        return self._weights[f"{part.name}.weight"][part.outputs, part.inputs]

    def _array(self, name: str, shape: tuple[int | None, ...], kind: str) -> NDArray[Any]:
        """A stored array, checked. None in `shape` allows any length up to the limit."""
        if name not in self._weights:
            raise ValueError(f"it lacks the weights {name!r}")
        array = self._weights[name]
        sizes = zip(array.shape, shape, strict=False)
        fits = all(0 < size <= MAX_INPUTS if wanted is None else size == wanted for size, wanted in sizes)
        if array.ndim != len(shape) or not fits:
            raise ValueError(f"{name!r} has the shape {array.shape}, where its architecture needs {shape}")
        if array.dtype.kind != kind:
            raise ValueError(f"{name!r} has the wrong type, {array.dtype}")
        return array

    def _indices(self, name: str, shape: tuple[int | None, ...], limit: int | None = None) -> Indices:
        indices = self._array(name, shape, "i")
        if indices.min() < 0 or indices.max() >= (limit or self._observed):
            raise ValueError(f"{name!r} points outside the observation")
        return np.array(indices, np.uint32, order="C")


@lru_cache(MOST_CACHED)
def _runs(rows: tuple[bytes, ...], zero: int) -> tuple[Runs, Indices]:
    """From the entries that each row reads to runs of them. `zero` is the entry that pads the rows, and is skipped."""
    runs: list[list[int]] = []
    firsts = [0]
    for row in rows:
        for unit, place in enumerate(np.frombuffer(row, np.uint32).tolist()):
            byte, bit = divmod(place, 8)
            if place == zero:
                continue
            if len(runs) == firsts[-1] or runs[-1][::2] != [byte, unit - bit]:
                runs.append([byte, 0, unit - bit])
            runs[-1][1] |= 1 << bit
        firsts.append(len(runs))
    return np.array(runs, np.int64).reshape(-1, 3).astype(np.uint32), np.array(firsts, np.uint32)


def _padded(size: int) -> int:
    return size + -size % LANES


def _slabs(numbers: Float32s, inputs: int, outputs: int) -> Float32s:
    """A view of a `Matrix` in torch's order: [outputs / LANES, LANES, 1 + inputs]."""
    return numbers[: (1 + inputs) * outputs].reshape(-1, 1 + inputs, LANES).transpose(0, 2, 1)


def _pack(matrix: NDArray[Any], bias: NDArray[Any] | int, numbers: Float32s, inputs: int, outputs: int) -> None:
    padded = np.zeros((outputs, 1 + inputs), np.float32)
    padded[: len(matrix), 0], padded[: len(matrix), 1 : 1 + matrix.shape[1]] = bias, matrix
    _slabs(numbers, inputs, outputs)[:] = padded.reshape(-1, LANES, 1 + inputs)


def _aligned_zeros(size: int) -> Float32s:
    """A vector that straddles one cache line more than it must is a third slower to load."""
    space = np.zeros(size + CACHE_LINE, np.float32)
    offset = -space.ctypes.data % CACHE_LINE // space.itemsize
    return space[offset : offset + size]


@lru_cache(MOST_CACHED)
def _work_for_a_block(shape: Shape, thread: int) -> Work:
    return _new_work(shape, BLOCK, BLOCK * shape.actions, False, None)


def _new_work(shape: Shape, games: int, actions: int, keeps: bool, spare: Work | None) -> Work:
    most_rows = {GAMES: games, SUITS: games * shape.suits, ACTIONS: actions}
    # A list is written in whole vectors, which may reach past its end.
    starts = np.cumsum([0, *(_padded(most_rows[kind] * size) + LANES for kind, size in shape.links)])
    if spare is not None and len(spare.units) >= starts[-1]:
        entries = spare.units, spare.values, spare.outputs
    else:
        size = starts[-1] + starts[-1] // 8  # the next batch may have a few more legal actions
        entries = np.zeros(size, np.uint32), np.zeros(size, np.float32), _aligned_zeros(size)
    rows = np.zeros((len(most_rows), BLOCK * shape.actions + 1, 2), np.uint32)
    rows[GAMES, :BLOCK, 0] = range(BLOCK)
    rows[SUITS, : BLOCK * shape.suits] = np.argwhere(np.ones((BLOCK, shape.suits)))
    ends = np.zeros((len(shape.links), max(most_rows.values()) + 1), np.uint32)
    counts, firsts = np.zeros((2, len(most_rows)), np.int64)
    return Work(keeps, starts, ends, *entries, np.zeros(BLOCK, np.uint32), counts, firsts, rows)
