"""The standard network's forward pass, compiled, one observation at a time.

Most inputs are zero, and so are most activations after a ReLU, so each layer adds up only the rows of its matrix that
matter. Unlike a BLAS product, this gives an observation the same logits whatever else is in the batch.
"""

import numpy as np
from numpy.typing import NDArray

from ...games.core.bits import Bits
from ...games.core.cards import lowest, without_lowest
from ...games.core.jit import inlined, kernel
from .vector_kernels import LANES, add, load, multiply_add, nonzero_lanes, relu, repeat, store, total

Float32s = NDArray[np.float32]
Indices = NDArray[np.uint32]
Shape = NDArray[np.int64]

# The rows of `layers`. The trunk's layers follow these.
SUIT, CONTEXT, CARD_FROM_SUIT, CARD_FROM_FLAGS, FIRST_OF_TRUNK = range(5)
# The columns of `layers`. Both sizes are multiples of LANES.
START, INPUTS, OUTPUTS = range(3)
# The rows of `work`. One for each suit follows these.
ONES, IN, OUT, CONTEXT_OUT, SUIT_PART, FIRST_SUIT = range(6)


@inlined
def _list_flags(observation: Bits, places: Indices, first_unit: int, active: Indices, count: int) -> int:
    """Append the inputs that are 1 to the first `count` of `active`, and return the new count."""
    for index in range(len(places)):
        active[np.uint64(count)] = first_unit + index  # written either way, since a branch would be mispredicted
        count += observation[places[index]] != 0
    return count


@inlined
def _list_nonzero(values: Float32s, width: int, active: Indices) -> int:
    count = 0
    for first in range(0, width, LANES):
        lanes = nonzero_lanes(load(values, first))
        while lanes:
            active[np.uint64(count)] = first + lowest(lanes)
            count, lanes = count + 1, without_lowest(lanes)
    return count


@inlined
def _apply(weights: Float32s, layer: Shape, inputs: Float32s, active: Indices, count: int, outputs: Float32s) -> None:
    """A linear layer, given its nonzero inputs. Its weights lie as [OUTPUTS / LANES, 1 + INPUTS, LANES], bias first."""
    for first in range(0, layer[OUTPUTS], LANES):
        bias = layer[START] + first * (1 + layer[INPUTS])
        sums = load(weights, bias)
        for index in range(count):
            unit = active[np.uint64(index)]
            sums = multiply_add(repeat(inputs[unit]), load(weights, bias + LANES + unit * LANES), sums)
        store(outputs, first, sums)


@inlined
def _rectify(source: Float32s, target: Float32s, width: int) -> None:
    for at in range(0, width, LANES):
        store(target, at, relu(load(source, at)))


@kernel
def forward(
    observations: Bits,
    masks: Bits,
    skip_forced: bool,
    weights: Float32s,
    layers: NDArray[np.int64],
    suit_of: Indices,
    suit_inputs: Indices,
    card_inputs: Indices,
    table_inputs: Indices,
    work: Float32s,
    active: Indices,
    logits: Float32s,
) -> None:
    """Write the legal cards' logits. `work` and `active` are scratch space as wide as the widest layer."""
    ones, inputs, outputs, context, suit_part = work[ONES], work[IN], work[OUT], work[CONTEXT_OUT], work[SUIT_PART]
    suit_width, card_width = layers[SUIT, OUTPUTS], layers[CARD_FROM_SUIT, OUTPUTS]
    for at in range(0, len(ones), LANES):
        store(ones, at, repeat(1))
    for row in range(len(masks)):
        observation, mask, legal = observations[row], masks[row], 0
        for card in range(len(mask)):
            legal |= np.int64(mask[card]) << card  # type: ignore[assignment]
        if skip_forced and not without_lowest(legal):
            continue

        # One layer reads each suit. The sum over the suits, with the state of the trick, feeds the trunk.
        for suit in range(len(suit_inputs)):
            count = _list_flags(observation, suit_inputs[suit], 0, active, 0)
            _apply(weights, layers[SUIT], ones, active, count, outputs)
            _rectify(outputs, work[FIRST_SUIT + suit], suit_width)
        for at in range(0, suit_width, LANES):
            summed = repeat(0)
            for suit in range(len(suit_inputs)):
                summed = add(summed, load(work[FIRST_SUIT + suit], at))
            store(inputs, at, summed)
        for at in range(suit_width, layers[FIRST_OF_TRUNK, INPUTS], LANES):
            store(inputs, at, repeat(1))
        count = _list_flags(observation, table_inputs, suit_width, active, _list_nonzero(inputs, suit_width, active))
        for layer in range(FIRST_OF_TRUNK, len(layers)):
            _apply(weights, layers[layer], inputs, active, count, outputs)
            _rectify(outputs, inputs, layers[layer, OUTPUTS])
            count = _list_nonzero(inputs, layers[layer, OUTPUTS], active)
        _apply(weights, layers[CONTEXT], inputs, active, count, context)

        # One layer reads each legal card with its suit. The context shifts it, and then reads the logit out of it.
        last_suit = -1
        while legal:
            card, legal = lowest(legal), without_lowest(legal)
            if suit_of[card] != last_suit:
                last_suit = suit_of[card]
                count = _list_nonzero(work[FIRST_SUIT + last_suit], suit_width, active)
                _apply(weights, layers[CARD_FROM_SUIT], work[FIRST_SUIT + last_suit], active, count, suit_part)
            count = _list_flags(observation, card_inputs[card], 0, active, 0)
            _apply(weights, layers[CARD_FROM_FLAGS], ones, active, count, outputs)
            products = repeat(0)
            for at in range(0, card_width, LANES):
                hidden = relu(add(add(load(outputs, at), load(suit_part, at)), load(context, at)))
                products = multiply_add(hidden, load(context, card_width + at), products)
            logits[row, card] = total(products)
