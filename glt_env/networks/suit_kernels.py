"""The standard network's forward pass, compiled. `training.SuitNetwork` explains the design.

It works on a block of games at a time, and on one layer after another. A layer's outputs are kept as they are before
the ReLU, which the next layer applies as it lists its inputs.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..engine.bits import Bits
from ..engine.jit import compiled, inlined, kernel
from .sparse_kernels import (
    DenseRows,
    Float32s,
    Indices,
    Matrix,
    SparseRows,
    append_flags,
    append_nonzero,
    begin_row,
    copy_row,
    get,
    multiply,
    put,
)
from .vector_kernels import LANES, add, multiply_add, relu, repeat, total

BLOCK = 64
"""The games whose activations fit in the processor's second cache."""

# The layers. The trunk's follow these. A sum has no weights, and a network without a critic has none for its layers.
SUIT, SUM, SHIFT, READOUT, CARD, CRITIC_SUIT, CRITIC_SUM, CRITIC_FIRST, CRITIC_LAST, VALUE, FIRST_OF_TRUNK = range(11)


class Layers(NamedTuple):
    numbers: Float32s
    shapes: NDArray[np.int64]
    """[layers, 3]: each one's start in `numbers`, its inputs and its outputs."""


class Places(NamedTuple):
    """Which entries of an observation, or of a state, the layers read."""

    suit_of: Indices
    suits: Indices
    """[suits, inputs]"""
    cards: Indices
    """[cards, inputs]"""
    table: Indices
    hidden: Indices
    """[suits, inputs]: what the critic reads of each suit, after what the policy does."""
    suit_width: int
    width: int
    """Like `suit_width`, it says where the second part of a layer's inputs starts."""


class Work(NamedTuple):
    """Scratch space for one block: each layer's inputs, as `SparseRows`, and its outputs."""

    starts: NDArray[np.int64]
    """[layers]: where a layer's part of `units`, `values` and `outputs` starts."""
    widths: NDArray[np.int64]
    """[layers]: the length of a row of outputs."""
    ends: Indices
    """[layers, rows + 1]"""
    units: Indices
    values: Float32s
    outputs: Float32s
    games: NDArray[np.int64]
    """[BLOCK]: each game's row in the batch."""
    legal: NDArray[np.int64]
    """[legal cards, 2]: the game and the card."""


@inlined
def matrix_of(layers: Layers, layer: int) -> Matrix:
    return Matrix(layers.numbers[layers.shapes[layer, 0] :], layers.shapes[layer, 1], layers.shapes[layer, 2])


@inlined
def inputs_of(work: Work, layer: int) -> SparseRows:
    start = work.starts[layer]
    return SparseRows(work.ends[layer], work.units[start:], work.values[start:])


@inlined
def outputs_of(work: Work, layer: int) -> DenseRows:
    return DenseRows(work.outputs[work.starts[layer] :], work.widths[layer])


@inlined
def top_of_trunk(layers: Layers) -> int:
    return len(layers.shapes) - 1


@inlined
def own_suit(places: Places, work: Work, row: int) -> int:
    """The row of the layer SUIT that a row of the layer CARD reads."""
    return int(work.legal[row, 0] * len(places.suits) + places.suit_of[work.legal[row, 1]])


@compiled
def next_block(masks: Bits, start: int, least_legal: int, work: Work) -> tuple[int, int, int]:
    """List the next games with enough legal cards. Returns their number, that of their cards, and the next start."""
    games = cards = 0
    while games < BLOCK and start < len(masks):
        end = cards
        for card in range(masks.shape[1]):
            work.legal[np.uint64(end), 0], work.legal[np.uint64(end), 1] = games, card
            end += masks[start, card] != 0
        if end - cards >= least_legal:
            work.games[games] = start
            games, cards = games + 1, end
        start += 1
    return games, cards, start


@compiled
def _apply(layers: Layers, work: Work, layer: int, rows: int) -> None:
    multiply(inputs_of(work, layer), rows, matrix_of(layers, layer), outputs_of(work, layer), adding=False)


@compiled
def _after_layer(layers: Layers, work: Work, layer: int, source: int, games: int) -> None:
    """A layer that reads nothing but the one before it."""
    rows, before = inputs_of(work, layer), outputs_of(work, source)
    for game in range(games):
        begin_row(rows, game)
        append_nonzero(rows, game, before, game, 0, rectified=True)
    _apply(layers, work, layer, games)


@compiled
def _sum_suits(outputs: DenseRows, sums: DenseRows, games: int, suits: int) -> None:
    """Each game's sum of the ReLUs of its suits."""
    for game in range(games):
        for first in range(0, sums.width, LANES):
            vector = repeat(0)
            for suit in range(suits):
                vector = add(vector, relu(get(outputs, game * suits + suit, first)))
            put(sums, game, first, vector)


@compiled
def policy_of_block(flags: Bits, games: int, cards: int, places: Places, layers: Layers, work: Work) -> None:
    """All of the policy but its last step, `_write_logits`."""
    # One layer reads each suit.
    rows, suits = inputs_of(work, SUIT), len(places.suits)
    for game in range(games):
        for suit in range(suits):
            begin_row(rows, game * suits + suit)
            append_flags(rows, game * suits + suit, flags[work.games[game]], places.suits[suit], 0)
    _apply(layers, work, SUIT, games * suits)

    # Their sum, with the state of the trick, feeds the trunk.
    by_suit, sums, top = outputs_of(work, SUIT), outputs_of(work, SUM), top_of_trunk(layers)
    _sum_suits(by_suit, sums, games, suits)
    rows = inputs_of(work, FIRST_OF_TRUNK)
    for game in range(games):
        begin_row(rows, game)
        append_nonzero(rows, game, sums, game, 0, rectified=False)
        append_flags(rows, game, flags[work.games[game]], places.table, places.suit_width)
    _apply(layers, work, FIRST_OF_TRUNK, games)
    for layer in range(FIRST_OF_TRUNK + 1, top + 1):
        _after_layer(layers, work, layer, layer - 1, games)
    _after_layer(layers, work, SHIFT, top, games)
    multiply(inputs_of(work, SHIFT), games, matrix_of(layers, READOUT), outputs_of(work, READOUT), adding=False)

    # One layer reads each legal card with its suit.
    rows = inputs_of(work, CARD)
    for row in range(cards):
        game, card = work.legal[row, 0], work.legal[row, 1]
        begin_row(rows, row)
        append_flags(rows, row, flags[work.games[game]], places.cards[card], 0)
        append_nonzero(rows, row, by_suit, own_suit(places, work, row), places.cards.shape[1], rectified=True)
    _apply(layers, work, CARD, cards)


@compiled
def _write_logits(work: Work, cards: int, logits: Float32s) -> None:
    """The trunk shifts each card's outputs, and then reads the logit out of them."""
    outputs, shifts, readouts = outputs_of(work, CARD), outputs_of(work, SHIFT), outputs_of(work, READOUT)
    for row in range(cards):
        game, card, products = work.legal[row, 0], work.legal[row, 1], repeat(0)
        for first in range(0, outputs.width, LANES):
            hidden = relu(add(get(outputs, row, first), get(shifts, game, first)))
            products = multiply_add(hidden, get(readouts, game, first), products)
        logits[work.games[game], card] = total(products)


@compiled
def critic_of_block(states: Bits, games: int, places: Places, layers: Layers, work: Work) -> None:
    """The critic reads each suit again, hidden cards included, beside the trunk. It runs after the policy."""
    rows, seen, (suits, first_hidden) = inputs_of(work, CRITIC_SUIT), inputs_of(work, SUIT), places.suits.shape
    for game in range(games):
        for suit in range(suits):
            copy_row(rows, game * suits + suit, seen)
            append_flags(rows, game * suits + suit, states[work.games[game]], places.hidden[suit], first_hidden)
    _apply(layers, work, CRITIC_SUIT, games * suits)

    trunk, sums = outputs_of(work, top_of_trunk(layers)), outputs_of(work, CRITIC_SUM)
    _sum_suits(outputs_of(work, CRITIC_SUIT), sums, games, suits)
    rows = inputs_of(work, CRITIC_FIRST)
    for game in range(games):
        begin_row(rows, game)
        append_nonzero(rows, game, trunk, game, 0, rectified=True)
        append_nonzero(rows, game, sums, game, places.width, rectified=False)
    _apply(layers, work, CRITIC_FIRST, games)
    _after_layer(layers, work, CRITIC_LAST, CRITIC_FIRST, games)
    _after_layer(layers, work, VALUE, CRITIC_LAST, games)


@kernel
def policy(
    observations: Bits, masks: Bits, least_legal: int, places: Places, layers: Layers, work: Work, logits: Float32s
) -> None:
    """Write the legal cards' logits, in the rows that have at least `least_legal` of them."""
    start = 0
    while start < len(masks):
        games, cards, start = next_block(masks, start, least_legal, work)
        policy_of_block(observations, games, cards, places, layers, work)
        _write_logits(work, cards, logits)


@kernel
def policy_and_critic(
    states: Bits, masks: Bits, places: Places, layers: Layers, work: Work, logits: Float32s, values: Float32s
) -> None:
    start = 0
    while start < len(masks):
        games, cards, start = next_block(masks, start, 0, work)
        policy_of_block(states, games, cards, places, layers, work)
        _write_logits(work, cards, logits)
        critic_of_block(states, games, places, layers, work)
        for game in range(games):
            for player in range(values.shape[1]):
                values[work.games[game], player] = outputs_of(work, VALUE).numbers[game * LANES + player]
