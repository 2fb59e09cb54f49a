"""Agents that give every legal card a probability."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...engine.bits import Bits
from ...envs.base import EnvLike
from ...networks.network import Logits, ask_about_choices
from ..base import Actions, Agent, Probabilities, require_legal_cards
from ..options import switch
from . import kernels


class Policy(Agent, ABC):
    """An agent that gives every legal card a probability. A subclass needs only `logits`.

    Args:
        env: any of our environments. It is used only for its game options.
        seed: for sampling.
        sample: draw each card with its probability. Otherwise it plays the likeliest, and the lowest id of any tied.
    """

    sample = switch()

    def __init__(self, env: EnvLike, seed: int | None = None, sample: bool = False) -> None:
        super().__init__(env, seed)
        self.sample = sample

    @abstractmethod
    def logits(self, observations: Bits, masks: Bits) -> Logits:
        """[games, cards]: unnormalised log-probabilities. Those of illegal cards are ignored."""

    def probabilities(self, observations: ArrayLike, masks: ArrayLike) -> Probabilities:
        """[games, cards]: the softmax of the logits, whether or not the policy samples. An illegal card has zero."""
        arrays, flags = self.checked_arrays(observations, masks)
        require_legal_cards(flags)
        return self._softmax(arrays, flags)

    def action_probabilities(self, observations: ArrayLike, masks: ArrayLike) -> Probabilities:
        if self.sample and not (self.has_own("act") or self.has_own("act_batch")):
            arrays, flags = self.checked_arrays(observations, masks)
            require_legal_cards(flags)
            return self.checked_probabilities(arrays, flags)
        return super().action_probabilities(observations, masks)

    # The package's internal interface, for arrays that are checked already and have a legal card in every row.

    def choose_cards(self, observations: Bits, masks: Bits) -> Actions:
        probabilities = self.checked_probabilities(observations, masks)
        actions = np.empty(len(masks), np.int64)
        if self.sample:
            kernels.draw_cards(probabilities, self.random_stream.random(len(masks)), actions)
        else:
            kernels.likeliest_cards(probabilities, actions)
        return actions

    def checked_probabilities(self, observations: Bits, masks: Bits) -> Probabilities:
        """The probabilities that the policy plays by, which are a subclass's own if it overrides `probabilities`."""
        observations = self.as_it_reads(observations)
        if not self.has_own("probabilities", Policy):
            return self._softmax(observations, masks)
        own = self._one_for_each_card("probabilities", self.probabilities(observations, masks), masks)
        if not ((own >= 0).all() and np.allclose(own.sum(axis=1), 1, atol=1e-3)) or own[masks == 0].any():
            raise ValueError(f"the probabilities of {self.name} must sum to 1 in each row, and be 0 for illegal cards")
        return own

    def checked_logits(self, observations: Bits, masks: Bits) -> Logits:
        """Like `logits`, but a forced card's may be anything."""
        return ask_about_choices(self._own_logits, observations, masks)

    def _own_logits(self, observations: Bits, masks: Bits) -> Logits:
        return self._one_for_each_card("logits", self.logits(observations, masks), masks)

    def _softmax(self, observations: Bits, masks: Bits) -> Probabilities:
        probabilities = np.empty(masks.shape, np.float32)
        if not kernels.softmax(self.checked_logits(observations, masks), masks, probabilities):
            raise ValueError(f"the policy {self.name} gives logits that are not finite")
        return probabilities

    def _one_for_each_card(self, method: str, values: ArrayLike, masks: Bits) -> NDArray[np.float32]:
        array = np.asarray(values)
        if array.dtype.kind not in "biuf" or array.shape not in (masks.shape, masks.shape[1:], (1, masks.shape[1])):
            raise ValueError(
                f"{self.name}.{method} must return numbers with shape {masks.shape}, "
                f"not {array.dtype} with shape {array.shape}"
            )
        # A logit too low for float32, such as the lowest float64, rules its card out.
        with np.errstate(over="ignore"):
            return np.array(np.broadcast_to(array, masks.shape), np.float32, order="C")
