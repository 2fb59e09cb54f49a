"""The compiled twins of the built-in losses, with their gradients worked out by hand.

The losses themselves are in `algorithms/`, and the tests hold each twin to its original. Change those first.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from glt_env.engine.arrays import Integers
from glt_env.engine.bits import Bits
from glt_env.engine.jit import compiled, kernel
from glt_env.networks.layer_kernels import BLOCK, Layers, Work, backward_pass, forward_pass
from glt_env.networks.sparse_kernels import Float32s, Packed
from glt_env.networks.vector_kernels import LANES, repeat, store

from .policy_kernels import list_legal, log_softmax

METRICS = (
    "policy_loss",
    "action_value_loss",
    "imitation_loss",
    "value_loss",
    "entropy",
    "approx_kl",
    "clip_fraction",
    "reverse_kl",
    "anchor_kl",
)
POLICY_LOSS, ACTION_VALUE_LOSS, IMITATION_LOSS, VALUE_LOSS, ENTROPY, APPROX_KL, CLIP_FRACTION = range(7)
REVERSE_KL, ANCHOR_KL = 7, 8
POLICY_GRADIENT, ACTION_VALUES, IMITATION = range(3)
SMOOTHING = 0.01
"""The share of an imitation's target that is spread over all legal actions, for self-play to explore with."""

Sums = NDArray[np.float64]


class Terms(NamedTuple):
    """The weights of a loss's terms."""

    value_weight: float
    kind: int
    """Only POLICY_GRADIENT has the terms below."""
    clip: float = 0.0
    most_log_ratio: float = 0.0
    entropy_bonus: float = 0.0
    barrier: float = 0.0
    kl_weight: float = 0.0
    anchor: float = 0.0


class Samples(NamedTuple):
    """A worker's decisions, with the fields of a `Batch`."""

    states: Packed
    masks: Bits
    actions: Integers
    old_log_policy: Float32s
    advantages: Float32s
    returns: Float32s
    anchor_log_policy: Float32s


class Block(NamedTuple):
    """Scratch space for BLOCK decisions. `logits` and `values` are the network's outputs, and then their gradients."""

    states: Packed
    masks: Bits
    logits: Float32s
    values: Float32s
    legal: Integers
    chances: Float32s
    work: Work
    back: Work


@compiled
def _policy_terms(samples: Samples, row: int, terms: Terms, weight: float, block: Block, at: int, sums: Sums) -> None:
    """`PPO.loss` and `MMD.loss`. `slope` is a derivative by a log-probability."""
    log_policy, old, legal, chances = block.logits[at], samples.old_log_policy[row], block.legal, block.chances
    choices, taken, advantage = list_legal(block.masks[at], legal), samples.actions[row], samples.advantages[row]
    log_softmax(log_policy, legal, choices, chances)
    log_ratio = min(log_policy[taken] - old[taken], terms.most_log_ratio)
    ratio = math.exp(log_ratio)
    clipped = min(max(ratio, 1 - terms.clip), 1 + terms.clip)
    is_free = ratio * advantage <= clipped * advantage and log_ratio < terms.most_log_ratio
    sums[POLICY_LOSS] -= min(ratio * advantage, clipped * advantage)
    sums[APPROX_KL] += ratio - 1 - log_ratio
    sums[CLIP_FRACTION] += ratio != clipped

    total = 0.0
    for place in range(choices):
        action, chance = legal[place], chances[place]
        sums[ENTROPY] -= chance * log_policy[action]
        sums[REVERSE_KL] += chance * (log_policy[action] - old[action])
        slope = chance * (
            terms.entropy_bonus * log_policy[action] + terms.kl_weight * (log_policy[action] - old[action])
        )
        if terms.anchor:
            anchors_log = samples.anchor_log_policy[row, action]
            sums[ANCHOR_KL] += math.exp(anchors_log) * (anchors_log - log_policy[action])
            slope -= terms.anchor * math.exp(anchors_log)
        slope -= terms.barrier / choices + (action == taken and is_free) * ratio * advantage
        log_policy[action], total = slope, total + slope
    for place in range(choices):  # back through the softmax
        log_policy[legal[place]] = weight * (log_policy[legal[place]] - chances[place] * total)


@compiled
def _through_loss(samples: Samples, row: int, terms: Terms, weight: float, block: Block, at: int, sums: Sums) -> None:
    players = block.values.shape[1]
    for player in range(players):
        error = block.values[at, player] - samples.returns[row, player]
        sums[VALUE_LOSS] += error * error / players
        block.values[at, player] = weight * terms.value_weight * 2 * error / players
    if terms.kind == POLICY_GRADIENT:
        _policy_terms(samples, row, terms, weight, block, at, sums)
    elif terms.kind == IMITATION:
        _cross_entropy(samples.actions[row], weight, block, at, sums)
    else:
        _action_value_error(samples, row, weight, block, at, sums)


@compiled
def _cross_entropy(taken: int, weight: float, block: Block, at: int, sums: Sums) -> None:
    """`Imitation.loss`"""
    logits, choices = block.logits[at], list_legal(block.masks[at], block.legal)
    log_softmax(logits, block.legal, choices, block.chances)
    sums[IMITATION_LOSS] -= logits[taken]
    for place in range(choices):
        action = block.legal[place]
        logits[action] = weight * (block.chances[place] - (1 - SMOOTHING) * (action == taken) - SMOOTHING / choices)


@compiled
def _action_value_error(samples: Samples, row: int, weight: float, block: Block, at: int, sums: Sums) -> None:
    """`DMC.loss`"""
    error = block.logits[at, samples.actions[row]] - samples.returns[row, 0]
    sums[ACTION_VALUE_LOSS] += error * error
    for action in range(block.logits.shape[1]):
        block.logits[at, action] = weight * 2 * error * (action == samples.actions[row])


@kernel
def add_gradient(
    samples: Samples,
    rows: Integers,
    weights: Float32s,
    first: int,
    end: int,
    terms: Terms,
    layers: Layers,
    transposed: Float32s,
    block: Block,
    gradient: Float32s,
    sums: Sums,
) -> None:
    """Take the weighted mean gradient of the rows, from `first` up to `end`. It lies as the layers' weights do.

    The call that starts at 0 clears `gradient`, and the one that reaches the last row turns `sums` into means.
    A block goes backwards as soon as it has gone forwards, while its activations are still in the processor's cache.
    """
    for at in range(0, 0 if first else len(gradient), LANES):
        store(gradient, at, repeat(0))
    for start in range(first, min(end, len(rows)), BLOCK):
        size = min(BLOCK, len(rows) - start)
        for at in range(size):
            row = np.uint64(rows[start + at])
            for byte in range(block.states.shape[1]):
                block.states[at, byte] = samples.states[row, byte]
            for action in range(block.masks.shape[1]):
                block.masks[at, action] = samples.masks[row, action]
        masks = block.masks[:size]
        forward_pass(block.states, masks, 0, layers, block.work, block.logits, block.values)
        for at in range(size):
            _through_loss(samples, rows[start + at], terms, weights[start + at] / len(rows), block, at, sums)
        backward_pass(masks, block.logits, block.values, layers, transposed, block.work, block.back, gradient)
    for metric in range(len(sums) if end >= len(rows) else 0):
        sums[metric] /= len(rows)
