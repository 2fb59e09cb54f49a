"""The forward and backward passes of a standard network, compiled. `layers.py` says which layer reads what.

They work on a block of games at a time, and on one layer after another. A layer has a row for each game, for each suit
of each game, or for each legal action. Its outputs are kept as they are before the ReLU, which its readers apply.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..engine.bits import Bits
from ..engine.jit import compiled, inlined, kernel
from .sparse_kernels import (
    DenseRows,
    Float32s,
    Indices,
    Matrix,
    Packed,
    Runs,
    SparseRows,
    add_gradient,
    add_product,
    bias_of,
    get,
    list_flags,
    list_nonzero,
    put,
)
from .vector_kernels import LANES, add, multiply_add, relu, repeat, total, where_positive

BLOCK = 64
"""The games whose activations fit in the processor's second cache."""

GAMES, SUITS, ACTIONS = range(3)
"""What a layer has a row for."""
FLAGS, SAME_ROW, ALL_SUITS, OWN_SUIT = range(4)
"""What a row reads: entries of the state; or a layer's row for the same game, its sum over suits, or a card's suit."""


class Link(NamedTuple):
    """A matrix, from one of the things that a layer reads to its outputs. A layer has the number of its first link."""

    layer: int
    rows: int
    reads: int
    source: int
    """The layer that it reads; or, for flags, where its suits or actions start in `Layers.first_runs`."""
    listed_by: int
    """The first link that reads the same, whose list of nonzero inputs this one shares."""
    inputs: int
    outputs: int
    start: int
    """Where its matrix starts in `Layers.weights`."""


class Layers(NamedTuple):
    links: NDArray[Any]
    """Records with the fields of `Link`, in the order of the forward pass. The values are the last one's outputs."""
    weights: Float32s
    runs: Runs
    first_runs: Indices
    """Where in `runs` the flags of each row start. They end where the next row's start."""
    suit_of: Indices
    suits: int
    heads: tuple[int, int, int]
    """The layers that make a logit: the action's, and the game's shift and readout."""


class Work(NamedTuple):
    """Scratch space: each link's inputs, as `SparseRows`, and each layer's outputs."""

    keeps: bool
    """Whether each block follows the one before, for the backward pass to read. Otherwise it takes its place."""
    starts: NDArray[np.int64]
    """[links]: where a link's part of `units`, `values` and `outputs` starts."""
    ends: Indices
    """[links, rows + 1]"""
    units: Indices
    values: Float32s
    outputs: Float32s
    games: Indices
    """[BLOCK]: each game's row in the batch."""
    counts: NDArray[np.int64]
    """[3]: the block's games, suits and legal actions."""
    firsts: NDArray[np.int64]
    """[3]: how many of each are kept before them."""
    rows: Indices
    """[3, rows, 2]: for each of those, its game and its number within the game."""


@inlined
def _inputs_of(layers: Layers, work: Work, number: int) -> SparseRows:
    start, first = work.starts[number], work.firsts[layers.links[number].rows]
    return SparseRows(work.ends[number, first:], work.units[start:], work.values[start:])


@inlined
def _outputs_of(layers: Layers, work: Work, layer: int) -> DenseRows:
    link = layers.links[layer]
    return DenseRows(work.outputs[work.starts[layer] + work.firsts[link.rows] * link.outputs :], link.outputs)


@inlined
def _rows_read(layers: Layers, work: Work, link: Link, row: int) -> tuple[int, int]:
    """The range of its source's rows that a row adds up."""
    if link.reads == SAME_ROW:
        return row, row + 1
    if link.reads == ALL_SUITS:
        return row * layers.suits, (row + 1) * layers.suits
    game, action = work.rows[ACTIONS, row, 0], work.rows[ACTIONS, row, 1]
    if action >= len(layers.suit_of):  # a bid has no suit
        return 0, 0
    suit = game * layers.suits + layers.suit_of[action]
    return suit, suit + 1


@compiled
def _next_block(masks: Bits, start: int, least_legal: int, suits: int, work: Work) -> int:
    """Take the next games that have enough legal actions. Returns where the block after them starts."""
    for kind in range(len(work.firsts)):
        work.firsts[kind] = work.firsts[kind] + work.counts[kind] if work.keeps and start else 0
    games = actions = 0
    while games < BLOCK and start < len(masks):
        end = actions
        for action in range(masks.shape[1]):
            work.rows[ACTIONS, np.uint64(end), 0], work.rows[ACTIONS, np.uint64(end), 1] = games, action
            end += masks[start, action] != 0
        if end - actions >= least_legal:
            work.games[games] = start
            games, actions = games + 1, end
        start += 1
    work.counts[GAMES], work.counts[SUITS], work.counts[ACTIONS] = games, games * suits, actions
    return start


@compiled
def _list_inputs(states: Packed, layers: Layers, work: Work, number: int) -> None:
    link, inputs = layers.links[number], _inputs_of(layers, work, number)
    if link.reads == FLAGS:
        for row in range(work.counts[link.rows]):
            flags, at = states[work.games[work.rows[link.rows, row, 0]]], link.source + work.rows[link.rows, row, 1]
            list_flags(inputs, row, flags, layers.runs, layers.first_runs[at], layers.first_runs[at + 1])
        return
    source = _outputs_of(layers, work, link.source)
    for row in range(work.counts[link.rows]):
        start, end = _rows_read(layers, work, link, row)
        for first in range(0, source.width, LANES):
            vector = repeat(0)
            for read in range(start, end):
                vector = add(vector, relu(get(source, read, first)))
            list_nonzero(inputs, row, first, vector)


@compiled
def _forward_block(states: Packed, layers: Layers, work: Work) -> None:
    for number in range(len(layers.links)):
        link = layers.links[number]
        if link.listed_by == number:
            _list_inputs(states, layers, work, number)
        inputs, outputs = _inputs_of(layers, work, link.listed_by), _outputs_of(layers, work, link.layer)
        matrix = Matrix(layers.weights[link.start :], link.inputs)
        for first in range(0, link.outputs, LANES):
            for row in range(work.counts[link.rows]):
                sums = bias_of(matrix, first) if link.layer == number else get(outputs, row, first)
                put(outputs, row, first, add_product(sums, inputs, row, matrix, first))


@inlined
def _heads_of(layers: Layers, work: Work) -> tuple[DenseRows, DenseRows, DenseRows]:
    action, shift, readout = layers.heads
    return _outputs_of(layers, work, action), _outputs_of(layers, work, shift), _outputs_of(layers, work, readout)


@compiled
def forward_pass(
    states: Packed, masks: Bits, least_legal: int, layers: Layers, work: Work, logits: Float32s, values: Float32s
) -> None:
    """Write the legal actions' logits, and the values, in the rows that have at least `least_legal` legal actions."""
    start = 0
    while start < len(masks):
        start = _next_block(masks, start, least_legal, layers.suits, work)
        _forward_block(states, layers, work)

        # The trunk shifts each action's outputs, and then reads the logit out of them.
        actions, shifts, readouts = _heads_of(layers, work)
        for row in range(work.counts[ACTIONS]):
            game, action, products = work.rows[ACTIONS, row, 0], work.rows[ACTIONS, row, 1], repeat(0)
            for first in range(0, actions.width, LANES):
                hidden = relu(add(get(actions, row, first), get(shifts, game, first)))
                products = multiply_add(hidden, get(readouts, game, first), products)
            logits[work.games[game], action] = total(products)

        last = _outputs_of(layers, work, len(layers.links) - 1)
        for game in range(work.counts[GAMES]):
            for player in range(values.shape[1]):
                values[work.games[game], player] = last.numbers[game * last.width + player]


@compiled
def _through_heads(of_logits: Float32s, of_values: Float32s, layers: Layers, work: Work, back: Work) -> None:
    for number in range(len(layers.links)):
        link, of_outputs = layers.links[number], _outputs_of(layers, back, number)
        for at in range(0, work.counts[link.rows] * link.outputs if link.layer == number else 0, LANES):
            put(of_outputs, 0, at, repeat(0))
    of_last = _outputs_of(layers, back, len(layers.links) - 1)
    for game in range(work.counts[GAMES]):
        for player in range(of_values.shape[1]):
            of_last.numbers[game * of_last.width + player] = of_values[work.games[game], player]

    actions, shifts, readouts = _heads_of(layers, work)
    of_actions, of_shifts, of_readouts = _heads_of(layers, back)
    for row in range(work.counts[ACTIONS]):
        game, action = work.rows[ACTIONS, row, 0], work.rows[ACTIONS, row, 1]
        of_logit = repeat(of_logits[work.games[game], action])
        for first in range(0, actions.width, LANES):
            hidden = relu(add(get(actions, row, first), get(shifts, game, first)))
            of_hidden = where_positive(hidden, multiply_add(of_logit, get(readouts, game, first), repeat(0)))
            put(of_actions, row, first, of_hidden)
            put(of_shifts, game, first, add(of_hidden, get(of_shifts, game, first)))
            put(of_readouts, game, first, multiply_add(of_logit, hidden, get(of_readouts, game, first)))


@compiled
def _to_source(transposed: Float32s, layers: Layers, work: Work, back: Work, number: int) -> None:
    """Add a link's share to the gradient of the layer that it read, through that layer's ReLU."""
    link, listed = layers.links[number], _inputs_of(layers, back, number)
    of_outputs, matrix = _outputs_of(layers, back, link.layer), Matrix(transposed[link.start :], link.outputs)
    for row in range(work.counts[link.rows]):
        for first in range(0, link.outputs, LANES):
            list_nonzero(listed, row, first, get(of_outputs, row, first))
    source, of_source = _outputs_of(layers, work, link.source), _outputs_of(layers, back, link.source)
    for first in range(0, link.inputs, LANES):
        for row in range(work.counts[link.rows]):
            of_inputs = add_product(repeat(0), listed, row, matrix, first)
            start, end = _rows_read(layers, work, link, row)
            for read in range(start, end):
                summed = add(get(of_source, read, first), of_inputs)
                put(of_source, read, first, where_positive(get(source, read, first), summed))


@compiled
def backward_pass(
    masks: Bits,
    of_logits: Float32s,
    of_values: Float32s,
    layers: Layers,
    transposed: Float32s,
    work: Work,
    back: Work,
    gradients: Float32s,
) -> None:
    """Add to `gradients`, which lie as the weights do. `work` has kept a forward pass; `back` is for its gradient."""
    start = 0
    while start < len(masks):
        start = _next_block(masks, start, 0, layers.suits, work)
        _through_heads(of_logits, of_values, layers, work, back)
        for number in range(len(layers.links) - 1, -1, -1):
            link = layers.links[number]
            inputs, of_outputs = _inputs_of(layers, work, link.listed_by), _outputs_of(layers, back, link.layer)
            add_gradient(inputs, work.counts[link.rows], of_outputs, Matrix(gradients[link.start :], link.inputs))
            if link.reads != FLAGS:
                _to_source(transposed, layers, work, back, number)


forward, backward = kernel(forward_pass), kernel(backward_pass)
