"""The standard network's backward pass, compiled.

It runs each block forwards again first. That costs less than keeping every activation and fetching it from memory.
"""

from typing import NamedTuple

from ..engine.bits import Bits
from ..engine.jit import compiled, inlined, kernel
from .sparse_kernels import DenseRows, Float32s, SparseRows, add_gradient, append_nonzero, begin_row, get, multiply, put
from .suit_kernels import (
    CARD,
    CRITIC_FIRST,
    CRITIC_LAST,
    CRITIC_SUIT,
    CRITIC_SUM,
    FIRST_OF_TRUNK,
    READOUT,
    SHIFT,
    SUIT,
    SUM,
    VALUE,
    Layers,
    Places,
    Work,
    critic_of_block,
    inputs_of,
    matrix_of,
    next_block,
    outputs_of,
    own_suit,
    policy_of_block,
    top_of_trunk,
)
from .vector_kernels import LANES, add, multiply_add, relu, repeat, where_positive


class Backward(NamedTuple):
    transposed: Layers
    """From each layer's outputs back to the layer that it read. CRITIC_FIRST read two: CRITIC_SUM leads to that one."""
    gradients: Layers
    of_outputs: Float32s
    """The gradient of `Work.outputs`."""
    listed: SparseRows
    """That of the latest layer, without its zeros."""
    of_own_suits: Float32s
    """For each legal card, the gradient of the suit's outputs that it read."""


@inlined
def _gradient_of(work: Work, back: Backward, layer: int) -> DenseRows:
    return DenseRows(back.of_outputs[work.starts[layer] :], work.widths[layer])


@compiled
def _clear(rows: DenseRows, count: int) -> None:
    for row in range(count):
        for first in range(0, rows.width, LANES):
            put(rows, row, first, repeat(0))


@compiled
def _through_relu(work: Work, back: Backward, layer: int, rows: int) -> None:
    outputs, of_outputs = outputs_of(work, layer), _gradient_of(work, back, layer)
    for row in range(rows):
        for first in range(0, outputs.width, LANES):
            put(of_outputs, row, first, where_positive(get(outputs, row, first), get(of_outputs, row, first)))


@compiled
def _through_layer(work: Work, back: Backward, layer: int, rows: int, of_inputs: DenseRows, adding: bool) -> None:
    """From the gradient of a layer's outputs to those of its weights and of its inputs."""
    inputs = inputs_of(work, SHIFT if layer == READOUT else layer)  # those two read the same, which is listed once
    of_outputs = _gradient_of(work, back, layer)
    add_gradient(inputs, rows, of_outputs, matrix_of(back.gradients, layer))
    for row in range(rows):
        begin_row(back.listed, row)
        append_nonzero(back.listed, row, of_outputs, row, 0, rectified=False)
    multiply(back.listed, rows, matrix_of(back.transposed, layer), of_inputs, adding)


@compiled
def _through_hidden_layer(work: Work, back: Backward, layer: int, source: int, games: int) -> None:
    _through_relu(work, back, layer, games)
    _through_layer(work, back, layer, games, _gradient_of(work, back, source), adding=False)


@compiled
def _through_sum(of_sums: DenseRows, of_suits: DenseRows, games: int, suits: int) -> None:
    for game in range(games):
        for suit in range(suits):
            for first in range(0, of_sums.width, LANES):
                put(of_suits, game * suits + suit, first, get(of_sums, game, first))


@compiled
def _through_suits(work: Work, back: Backward, layer: int, rows: int) -> None:
    _through_relu(work, back, layer, rows)
    add_gradient(inputs_of(work, layer), rows, _gradient_of(work, back, layer), matrix_of(back.gradients, layer))


@compiled
def _through_critic(of_values: Float32s, places: Places, top: int, work: Work, back: Backward) -> None:
    """It leaves its share of the gradient of the trunk's outputs."""
    games, suits, of_last_layer = len(of_values), len(places.suits), _gradient_of(work, back, VALUE)
    _clear(of_last_layer, games)
    for game in range(games):
        for player in range(of_values.shape[1]):
            of_last_layer.numbers[game * LANES + player] = of_values[game, player]
    _through_layer(work, back, VALUE, games, _gradient_of(work, back, CRITIC_LAST), adding=False)
    _through_hidden_layer(work, back, CRITIC_LAST, CRITIC_FIRST, games)
    _through_hidden_layer(work, back, CRITIC_FIRST, top, games)
    of_sums = _gradient_of(work, back, CRITIC_SUM)
    multiply(back.listed, games, matrix_of(back.transposed, CRITIC_SUM), of_sums, adding=False)
    _through_sum(of_sums, _gradient_of(work, back, CRITIC_SUIT), games, suits)
    _through_suits(work, back, CRITIC_SUIT, games * suits)


@compiled
def _through_logits(of_logits: Float32s, cards: int, work: Work, back: Backward) -> None:
    outputs, of_outputs = outputs_of(work, CARD), _gradient_of(work, back, CARD)
    shifts, of_shifts = outputs_of(work, SHIFT), _gradient_of(work, back, SHIFT)
    readouts, of_readouts = outputs_of(work, READOUT), _gradient_of(work, back, READOUT)
    _clear(of_shifts, len(of_logits))
    _clear(of_readouts, len(of_logits))
    for row in range(cards):
        game, card = work.legal[row, 0], work.legal[row, 1]
        of_logit = repeat(of_logits[game, card])
        for first in range(0, outputs.width, LANES):
            hidden = relu(add(get(outputs, row, first), get(shifts, game, first)))
            of_hidden = where_positive(hidden, multiply_add(of_logit, get(readouts, game, first), repeat(0)))
            put(of_outputs, row, first, of_hidden)
            put(of_shifts, game, first, add(of_hidden, get(of_shifts, game, first)))
            put(of_readouts, game, first, multiply_add(of_logit, hidden, get(of_readouts, game, first)))


@compiled
def _through_policy(of_logits: Float32s, cards: int, places: Places, top: int, work: Work, back: Backward) -> None:
    games, suits = len(of_logits), len(places.suits)
    _through_logits(of_logits, cards, work, back)
    _through_layer(work, back, SHIFT, games, _gradient_of(work, back, top), adding=True)
    _through_layer(work, back, READOUT, games, _gradient_of(work, back, top), adding=True)
    for layer in range(top, FIRST_OF_TRUNK, -1):
        _through_hidden_layer(work, back, layer, layer - 1, games)
    _through_hidden_layer(work, back, FIRST_OF_TRUNK, SUM, games)

    # A suit's outputs are read by the sum, and by each of its legal cards.
    of_suits = _gradient_of(work, back, SUIT)
    of_own_suits = DenseRows(back.of_own_suits, of_suits.width)
    _through_sum(_gradient_of(work, back, SUM), of_suits, games, suits)
    _through_layer(work, back, CARD, cards, of_own_suits, adding=False)
    for row in range(cards):
        suit = own_suit(places, work, row)
        for first in range(0, of_suits.width, LANES):
            put(of_suits, suit, first, add(get(of_suits, suit, first), get(of_own_suits, row, first)))
    _through_suits(work, back, SUIT, games * suits)


@kernel
def add_gradients(
    states: Bits,
    masks: Bits,
    of_logits: Float32s,
    of_values: Float32s,
    places: Places,
    layers: Layers,
    work: Work,
    back: Backward,
) -> None:
    """Add to `back.gradients`, given the gradients of the logits and of the values."""
    start = 0
    while start < len(masks):
        games, cards, end = next_block(masks, start, 0, work)
        policy_of_block(states, games, cards, places, layers, work)
        critic_of_block(states, games, places, layers, work)
        _through_critic(of_values[start:end], places, top_of_trunk(layers), work, back)
        _through_policy(of_logits[start:end], cards, places, top_of_trunk(layers), work, back)
        start = end
