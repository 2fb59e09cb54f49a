"""What a stored policy's network must provide."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ..engine.bits import Bits

Logits = NDArray[np.floating]

ROWS_AT_ONCE = 1024


class Network(ABC):
    """Made from a `PolicyFile` and the `Table` that it was trained for. A file that does not fit is a ValueError."""

    thread_safe = True
    needs_features = True
    samples_by_default = False
    """Whether its policy samples unless told otherwise, as an equilibrium must."""

    @abstractmethod
    def logits(self, observations: Bits, masks: Bits) -> Logits:
        """[games, actions]. Those of illegal actions are ignored."""

    def logits_of_choices(self, observations: Bits, masks: Bits) -> Logits:
        """Like `logits`, but a row with one legal action may be left as zeros."""
        return ask_about_choices(self.logits, observations, masks)


def ask_about_choices(logits_of: Callable[[Bits, Bits], Logits], observations: Bits, masks: Bits) -> Logits:
    """Call `logits_of` for the rows with more than one legal action, in batches that keep its memory small."""
    logits = np.zeros(masks.shape, np.float32)
    with_a_choice = np.flatnonzero(masks.sum(axis=1) > 1)
    for start in range(0, len(with_a_choice), ROWS_AT_ONCE):
        rows = with_a_choice[start : start + ROWS_AT_ONCE]
        logits[rows] = logits_of(observations[rows], masks[rows])
    return logits
