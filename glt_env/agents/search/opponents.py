"""What `expert` assumes about how the other players choose."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...games.core.bits import Bits
from ...solvers.models import Floats, Model


class Style(NamedTuple):
    """One way in which the others may differ from a base model. A higher temperature flattens its probabilities."""

    prior: float
    """How likely the style is before any card of the hand has been seen."""
    past_temperature: float
    """For judging the cards that they have played."""
    surprise: float
    """The share of those cards that are taken to be random, so that no world is ruled out."""
    future_temperature: float
    """For choosing the cards that they will play."""
    heuristic_share: float = 0.0
    """The weight of playouts by the heuristic, a second opinion that shares none of the model's habits."""


LIKE_THE_POLICY = Style(prior=0.3, past_temperature=0.5, surprise=0.02, future_temperature=0.3)
STRANGER = Style(prior=0.7, past_temperature=3.0, surprise=0.1, future_temperature=2.0, heuristic_share=0.35)
"""Policies from other training runs play the shipped policy's likeliest card only about half of the time."""
KNOWN = Style(prior=1.0, past_temperature=1.0, surprise=0.02, future_temperature=1.0)


@dataclass(frozen=True)
class Opponents:
    """A base model, and its styles. All the other players are taken to share one style for a whole hand."""

    model: Model
    styles: tuple[Style, ...]
    prior_points: float = 0.0
    """What a unit of the policy's own log-probability is worth beside the values found with this model, in points.

    It settles calls that are within the error of the search, so it is larger for a model that may be wrong.
    """

    @classmethod
    def unknown(cls, policy: Model) -> "Opponents":
        return cls(policy, (LIKE_THE_POLICY, STRANGER), prior_points=0.3)

    @classmethod
    def known(cls, model: Model) -> "Opponents":
        return cls(model, (KNOWN,), prior_points=0.1)

    def chances_of(self, cards: NDArray[np.int64], probabilities: Floats, legal: NDArray[np.bool_]) -> Floats:
        """[rows, styles]: the chance that each style would have played these cards, given the model's probabilities."""
        chances = np.empty((len(cards), len(self.styles)))
        for index, style in enumerate(self.styles):
            chosen = tempered(probabilities, style.past_temperature)[np.arange(len(cards)), cards]
            chances[:, index] = (1 - style.surprise) * chosen + style.surprise / legal.sum(axis=1)
        return chances

    def future_model(self, style: Style) -> Model:
        """How that style plays from now on."""

        def model(observations: Bits, masks: Bits) -> Floats:
            return tempered(self.model(observations, masks), style.future_temperature)

        return model


def tempered(probabilities: NDArray[np.floating], temperature: float) -> Floats:
    odds = np.power(probabilities, 1 / temperature, dtype=np.float64)
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))
