"""What every agent is."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._checks import checked_seed, flag_array
from ..envs.base import table_of
from ..games.core.bits import Bits

Actions = NDArray[np.int64]
NO_LEGAL_CARD = "mask {} has no legal card: that player is not on turn, or the game is over"


class Agent(ABC):
    """Chooses cards from observations alone, and remembers no game, so it can serve any number of seats and games."""

    _thread_safe = False
    """Whether shallow copies of the agent may play at the same time."""

    def __init__(self, env: Any, seed: int | None = None) -> None:
        self._table = table_of(env)
        self.name: str = type(self).__name__
        self.reseed(seed)

    def reseed(self, seed: int | None) -> None:
        """Restart the agent's own random stream, which has nothing to do with any deal."""
        self._random = np.random.default_rng(checked_seed(seed))

    def act(self, observation: Mapping[str, ArrayLike]) -> int:
        """The card id to play, for an observation as the AEC environment gives it."""
        try:
            array, mask = observation["observation"], observation["action_mask"]
        except (KeyError, IndexError, TypeError):
            raise ValueError('an observation is a dict with the keys "observation" and "action_mask"') from None
        return int(self.act_batch(np.asarray(array)[None], np.asarray(mask)[None])[0])

    def act_batch(self, observations: ArrayLike, masks: ArrayLike) -> Actions:
        """A card id for each row of [games, features] and [games, cards]."""
        arrays, flags = self._checked(observations, masks)
        return self._choose(arrays, flags) if len(flags) else np.empty(0, np.int64)

    def __repr__(self) -> str:
        return f"<{self.name} for {self._table}>"

    @abstractmethod
    def _choose(self, observations: Bits, masks: Bits) -> Actions:
        """Raises ValueError for a mask with no legal card."""

    def _checked(self, observations: ArrayLike, masks: ArrayLike) -> tuple[Bits, Bits]:
        arrays = flag_array("observations", observations, self._table.observation.size)
        flags = flag_array("masks", masks, self._table.setup.cards)
        if len(arrays) != len(flags):
            raise ValueError(f"there are {len(arrays)} observations and {len(flags)} masks")
        return arrays, flags

    def _twin(self, seed: int | None) -> Self:
        """The same player with a random stream of its own."""
        twin = copy.copy(self)
        twin.reseed(seed)
        return twin

    def _key(self) -> np.uint64:
        """A fresh key for compiled code's random streams."""
        return np.uint64(self._random.bit_generator.random_raw())


def require_legal_cards(masks: Bits) -> None:
    has_cards = masks.any(axis=1)
    if not has_cards.all():
        raise ValueError(NO_LEGAL_CARD.format(has_cards.argmin()))
