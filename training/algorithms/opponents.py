"""Whom the learner meets: itself, its own past, and any other agents."""

import copy
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import glt_env

from ..config.settings import PAST, SELF
from ..networks.model import Model
from ..networks.weights import Arrays, to_arrays, to_tensors

PAST_POLICIES = 16


class PastPolicies:
    """A uniform sample of the run's policies so far, of a fixed size (reservoir sampling: Vitter, 1985)."""

    def __init__(self) -> None:
        self._weights: list[Arrays] = []

    def offer(self, model: Model, number: int, seed: int) -> None:
        """Consider keeping the run's policy number `number`, counted from 0."""
        if len(self._weights) < PAST_POLICIES:
            self._weights.append(to_arrays(model.state_dict()))
        elif (slot := np.random.default_rng(seed).integers(number + 1)) < PAST_POLICIES:
            self._weights[slot] = to_arrays(model.state_dict())

    def draw(self, model: Model, random: np.random.Generator) -> None:
        """Load one of the policies into `model`."""
        model.load_state_dict(to_tensors(self._weights[random.integers(len(self._weights))]))

    def state(self) -> Arrays:
        return {
            f"{slot}.{name}": array for slot, weights in enumerate(self._weights) for name, array in weights.items()
        }

    def load_state(self, state: Arrays) -> None:
        slots: dict[int, Arrays] = {}
        for key, array in state.items():
            slot, _, name = key.partition(".")
            slots.setdefault(int(slot), {})[name] = array
        self._weights = [slots[slot] for slot in sorted(slots)]


class Lineup(NamedTuple):
    """Who sits beside the learner in each game of one rollout. Each mask has an entry for each game."""

    self_play: NDArray[np.bool_]
    past: NDArray[np.bool_]
    agents: list[tuple[glt_env.Agent, NDArray[np.bool_]]]


class OpponentPool:
    """One worker's opponents. `shares` is keyed by "self", "past" and the keys of `agents`."""

    def __init__(
        self, shares: Mapping[str, float], agents: Mapping[str, glt_env.Agent], past: PastPolicies, model: Model
    ) -> None:
        self._names, self._agents, self._past = np.array(list(shares)), agents, past
        self._chances = np.array(list(shares.values())) / sum(shares.values())
        self.past_model = copy.deepcopy(model).eval() if PAST in shares else None
        """One past policy serves all of a rollout's games that drew "past", so that it moves for them in one call."""

    def draw(self, games: int, seed: int) -> Lineup:
        random = np.random.default_rng(glt_env.derive_seed(seed, "pool"))
        drawn = random.choice(self._names, size=games, p=self._chances)
        if self.past_model is not None:
            self._past.draw(self.past_model, random)
        for index, agent in enumerate(self._agents.values()):
            agent.reseed(glt_env.derive_seed(seed, "opponent", index))
        return Lineup(drawn == SELF, drawn == PAST, [(agent, drawn == name) for name, agent in self._agents.items()])
