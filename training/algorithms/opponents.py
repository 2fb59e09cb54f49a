"""Whom the learner meets: itself, its own past, and any other agents."""

import copy
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

import glt_env

from ..config.settings import PAST, SELF
from ..hooks import naming_errors
from ..networks.model import Model
from ..networks.weights import Arrays, to_arrays, to_tensors
from .batch import Packed, observation_size

PAST_POLICIES = 16


class PastPolicies:
    """A uniform sample of the run's policies so far, of a fixed size (reservoir sampling: Vitter, 1985)."""

    def __init__(self) -> None:
        self.weights: Arrays = {}
        """Those of every policy, each named as "slot.name"."""

    def offer(self, model: Model, number: int, seed: int) -> None:
        """Consider keeping the run's policy number `number`, counted from 0."""
        slot = number if number < PAST_POLICIES else np.random.default_rng(seed).integers(number + 1)
        if slot < PAST_POLICIES:
            self.weights |= to_arrays(model.state_dict(prefix=f"{slot}."))

    def draw(self, model: Model, random: np.random.Generator) -> None:
        """Load one of the policies into `model`."""
        names = list(model.state_dict())
        slot = random.integers(len(self.weights) // len(names))
        model.load_state_dict(to_tensors({name: self.weights[f"{slot}.{name}"] for name in names}))


class OpponentPool:
    """One worker's opponents. `shares` is keyed by "self", "past" and the keys of `agents`."""

    def __init__(
        self, shares: Mapping[str, float], agents: Mapping[str, glt_env.Agent], past: PastPolicies, model: Model
    ) -> None:
        self._names, self.agents, self._past = np.array(list(shares)), agents, past
        self._chances = np.array(list(shares.values())) / sum(shares.values())
        self.past_model = copy.deepcopy(model).eval() if PAST in shares else None
        """One past policy serves all of a rollout's games that drew "past", so that it moves for them in one call."""

    def draw(self, games: int, seed: int) -> dict[str, NDArray[np.bool_]]:
        """For each entry, the games of one rollout in which it sits beside the learner."""
        random = np.random.default_rng(glt_env.derive_seed(seed, "pool"))
        drawn = random.choice(self._names, size=games, p=self._chances)
        if self.past_model is not None:
            self._past.draw(self.past_model, random)
        for index, agent in enumerate(self.agents.values()):
            with naming_errors(f"the agent {agent.name}"):
                agent.reseed(glt_env.derive_seed(seed, "opponent", index))
        return {name: drawn == name for name in (SELF, PAST, *self.agents)}


def ask(agent: glt_env.Agent, env: glt_env.BatchEnv, states: Packed, masks: NDArray[np.int8]) -> NDArray[np.int64]:
    """An agent's actions, checked, since the kernels check nothing."""
    observations = np.unpackbits(states, axis=1, count=observation_size(env), bitorder="little")
    with naming_errors(f"the agent {agent.name}"):
        chosen = agent.act_batch(observations.view(np.int8), masks.copy())
        actions = np.asarray(chosen).astype(np.int64, casting="same_kind").reshape(len(masks))
    is_legal = (np.arange(masks.shape[1]) == actions[:, None]) & (masks != 0)
    for action in actions[~is_legal.any(axis=1)]:
        raise ValueError(f"the agent {agent.name} chose the action {action}, which is not legal there")
    return actions
