"""Agents that give every legal action a probability."""

from abc import abstractmethod

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...engine.arrays import Integers
from ...engine.bits import Bits
from ...envs.base import EnvLike
from ...networks.network import Logits, ask_about_choices
from .. import kernels
from ..base import BatchAgent, Probabilities, plays_as_built, users_code
from ..options import switch


class Policy(BatchAgent):
    """An agent that gives every legal action a probability. A subclass needs only `logits`.

    Args:
        env: any of our environments. It is used only for its game options.
        seed: for sampling.
        sample: draw each action with its probability. Otherwise it takes the likeliest, and the lowest id of those
            within 0.01% of that, so that rounding breaks no tie.
    """

    sample = switch()
    _can_transfer = True

    def __init__(self, env: EnvLike, seed: int | None = None, sample: bool = False) -> None:
        super().__init__(env, seed)
        self.sample = sample

    @abstractmethod
    def logits(self, observations: Bits, masks: Bits) -> Logits:
        """[games, actions]: unnormalised log-probabilities. Those of illegal ones are ignored."""

    def probabilities(self, observations: ArrayLike, masks: ArrayLike) -> Probabilities:
        """[games, actions]: the softmax of the logits, whether or not the policy samples. An illegal one has zero."""
        return self._softmax(*self._checked_turns(observations, masks))

    def action_probabilities(self, observations: ArrayLike, masks: ArrayLike) -> Probabilities:
        if self.sample and plays_as_built(self):
            return self._checked_probabilities(*self._checked_turns(observations, masks))
        return super().action_probabilities(observations, masks)

    def _choose_actions(self, observations: Bits, masks: Bits) -> Integers:
        probabilities = self._checked_probabilities(observations, masks)
        actions = np.empty(len(masks), np.int64)
        if self.sample:
            kernels.draw_actions(probabilities, self.random_stream.random(len(masks)), actions)
        else:
            kernels.likeliest_actions(probabilities, actions)
        return actions

    def _checked_probabilities(self, observations: Bits, masks: Bits) -> Probabilities:
        """`probabilities` for some turns. A subclass may have its own."""
        with users_code(self):
            answer = self.probabilities(self._in_own_layout(observations), masks)
        own = self._one_for_each_action("probabilities", answer, masks)
        if not ((own >= 0).all() and (np.abs(own.sum(axis=1) - 1) < 1e-3).all()) or own[masks == 0].any():
            raise ValueError(f"the probabilities of {self.name} must sum to 1 in each row, and be 0 for illegal cards")
        return own

    def _logits_of_choices(self, observations: Bits, masks: Bits) -> Logits:
        """`logits` for some turns. Those of a forced move may be anything."""

        def checked_logits(observations: Bits, masks: Bits) -> Logits:
            with users_code(self):
                return self._one_for_each_action("logits", self.logits(observations, masks), masks)

        return ask_about_choices(checked_logits, observations, masks)

    def _softmax(self, observations: Bits, masks: Bits) -> Probabilities:
        probabilities = np.empty(masks.shape, np.float32)
        if not kernels.softmax(self._logits_of_choices(observations, masks), masks, probabilities):
            raise ValueError(f"the policy {self.name} gives logits that are not finite")
        return probabilities

    def _one_for_each_action(self, method: str, values: ArrayLike, masks: Bits) -> NDArray[np.float32]:
        array = np.asarray(values)
        if array.dtype.kind not in "biuf" or array.shape not in (masks.shape, masks.shape[1:], (1, masks.shape[1])):
            raise ValueError(
                f"{self.name}.{method} must return numbers with shape {masks.shape}, "
                f"not {array.dtype} with shape {array.shape}"
            )
        # A logit too low for float32, such as the lowest float64, rules its card out.
        with np.errstate(over="ignore"):
            return np.array(np.broadcast_to(array, masks.shape), np.float32, order="C")
