"""What a stored policy's network must provide. Each kind of network is a file beside this one."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import NDArray

from ...games.core.bits import Bits

Logits = NDArray[np.floating]


class Network(ABC):
    """Made from a `PolicyFile` and the `Table` that it was trained for. A file that does not fit is a ValueError."""

    thread_safe = True
    needs_features = True
    samples_by_default = False
    """Whether its policy samples unless told otherwise, as an equilibrium must."""

    @abstractmethod
    def logits(self, observations: Bits, masks: Bits) -> Logits:
        """[games, cards]. Those of illegal cards are ignored."""
