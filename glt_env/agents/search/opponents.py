"""What `expert` assumes about how the other players choose."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

from ...engine.arrays import Floats
from ...engine.bits import Bits
from ...worlds.strategies import Strategy, tempered
from ...worlds.weighing import OpponentModel


@dataclass(frozen=True)
class Opponent(OpponentModel):
    """A model of the others' past moves, with how it plays their future ones."""

    future_temperature: float = 1.0
    heuristic_share: float = 0.0
    """The weight of playouts by the heuristic, a second opinion that shares none of the strategy's habits."""

    def future_strategy(self, observations: Bits, masks: Bits) -> Floats:
        return tempered(self.strategy(observations, masks), self.future_temperature)


known = partial(Opponent, noise=0.02)
as_a_partner = partial(Opponent, noise=0.1, future_temperature=0.3)
"""A partner is expected to play by the same policy, whoever the opponents are."""
like_the_policy = partial(Opponent, prior=0.3, noise=0.02, temperature=0.5, future_temperature=0.3)
loosely_like_it = partial(Opponent, prior=0.7, noise=0.1, temperature=3.0, future_temperature=2.0, heuristic_share=0.35)
"""Policies from other training runs play the shipped policy's likeliest card only about half of the time."""
LEVELS = {
    "skilled": partial(Opponent, prior=0.45, noise=0.05, future_temperature=0.9),
    "novice": partial(Opponent, prior=0.25, noise=0.1, temperature=0.7, future_temperature=0.7, heuristic_share=0.35),
    "strong": partial(Opponent, prior=0.5, noise=0.05, future_temperature=0.9),
}
"""Small shipped policies that spread their choices widely. They predict strangers better than a strong policy does."""


def unknown(policy: Strategy, shipped: Mapping[str, Strategy], has_partners: bool = False) -> list[Opponent]:
    """The models of strangers. `shipped` has the strategy of each of the LEVELS that the table has."""
    partner = as_a_partner(policy)
    others = [LEVELS[level](strategy, partner=partner) for level, strategy in shipped.items()]
    if has_partners and shipped:  # a person, for one, may be the partner
        others.append(LEVELS["skilled"](shipped["skilled"], prior=0.2))
    return [like_the_policy(policy, partner=partner), *(others or [loosely_like_it(policy, partner=partner)])]
