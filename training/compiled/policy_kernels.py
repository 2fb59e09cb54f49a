"""From logits to probabilities, compiled. Few actions are legal, so it works on a list of those."""

import math

from glt_env.engine.arrays import Integers
from glt_env.engine.bits import Bits
from glt_env.engine.jit import compiled
from glt_env.networks.sparse_kernels import Float32s

ILLEGAL = -1e15
"""As in `networks/model.py`, which a file with kernels should not import."""


@compiled
def list_legal(mask: Bits, legal: Integers) -> int:
    """Returns how many there are. `legal` needs one spare entry."""
    choices = 0
    for action in range(len(mask)):
        legal[choices] = action
        choices += mask[action]
    return choices


@compiled
def log_softmax(logits: Float32s, legal: Integers, choices: int, chances: Float32s) -> int:
    """In place. `chances` gets the probabilities in the order of `legal`. Returns the likeliest's place there."""
    best = 0
    for place in range(choices):
        best = place if logits[legal[place]] > logits[legal[best]] else best
    highest, total = logits[legal[best]], 0.0
    for place in range(choices):
        chances[place] = logits[legal[place]] - highest
        total += math.exp(chances[place])
    for action in range(len(logits)):
        logits[action] = ILLEGAL
    log_total = math.log(total)
    for place in range(choices):
        logits[legal[place]] = chances[place] - log_total
        chances[place] = math.exp(logits[legal[place]])
    return best
