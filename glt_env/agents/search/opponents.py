"""What `expert` assumes about how the other players choose."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...engine.bits import Bits
from ...engine.row import Rows
from ...games.table import Table
from ...worlds.models import Floats, Integers, Model, ask

BASE = "base"
"""The name of the model that every search has: its own policy, or the agent that the others are known to be."""


class Style(NamedTuple):
    """One way in which the others may play. A higher temperature flattens its model's probabilities."""

    model: str
    prior: float
    """How likely the style is before any card of the hand has been seen, in proportion to the other styles."""
    past_temperature: float
    """For judging the cards that they have played."""
    surprise: float
    """The share of those cards that are taken to be random, so that no world is ruled out."""
    future_temperature: float
    """For choosing the cards that they will play."""
    heuristic_share: float = 0.0
    """The weight of playouts by the heuristic, a second opinion that shares none of the model's habits."""


KNOWN = Style(BASE, prior=1.0, past_temperature=1.0, surprise=0.02, future_temperature=1.0)
LIKE_THE_POLICY = Style(BASE, prior=0.3, past_temperature=0.5, surprise=0.02, future_temperature=0.3)
LOOSELY_LIKE_IT = Style(
    BASE, prior=0.7, past_temperature=3.0, surprise=0.1, future_temperature=2.0, heuristic_share=0.35
)
"""Policies from other training runs play the shipped policy's likeliest card only about half of the time."""
STRANGERS = (
    Style("skilled", prior=0.45, past_temperature=1.0, surprise=0.05, future_temperature=0.9),
    Style("novice", prior=0.25, past_temperature=0.7, surprise=0.1, future_temperature=0.7, heuristic_share=0.35),
)
"""Small policies that spread their choices widely. They predict other players better than a strong policy does."""


@dataclass(frozen=True)
class Opponents:
    """Models by name, and their styles. All the other players are taken to share one style for a whole hand."""

    models: Mapping[str, Model]
    styles: tuple[Style, ...]
    prior_points: float = 0.0
    """What a unit of the policy's own log-probability is worth beside the values found with these models, in points.

    It settles calls that are within the error of the search, so it is larger for models that may be wrong.
    """

    @classmethod
    def unknown(cls, policy: Model, strangers: Mapping[str, Model]) -> "Opponents":
        """`strangers` has the model of each of STRANGERS, or is empty at a table that has none."""
        styles = STRANGERS if strangers else (LOOSELY_LIKE_IT,)
        return cls({BASE: policy, **strangers}, (LIKE_THE_POLICY, *styles), prior_points=0.3)

    @classmethod
    def known(cls, model: Model) -> "Opponents":
        return cls({BASE: model}, (KNOWN,), prior_points=0.1)

    def chances_of(self, table: Table, games: Rows, cards: Integers) -> Floats:
        """[games, styles]: the chance that each style would play each game's card."""
        answers = {name: ask(model, table, games) for name, model in self.models.items()}
        chances = np.empty((len(cards), len(self.styles)))
        for index, style in enumerate(self.styles):
            probabilities, legal = answers[style.model]
            chosen = tempered(probabilities, style.past_temperature)[np.arange(len(cards)), cards]
            chances[:, index] = (1 - style.surprise) * chosen + style.surprise / legal.sum(axis=1)
        return chances

    def future_model(self, style: Style) -> Model:
        """How that style plays from now on."""

        def model(observations: Bits, masks: Bits) -> Floats:
            return tempered(self.models[style.model](observations, masks), style.future_temperature)

        return model


def tempered(probabilities: NDArray[np.floating], temperature: float) -> Floats:
    odds = np.power(probabilities, 1 / temperature, dtype=np.float64)
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))
