"""One game behind PettingZoo's parallel API."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

from .._checks import one_of
from ..envs import aec
from ..envs.aec import Env, Observation
from ..envs.base import simulator_of
from ..envs.fixed import fixed
from .base import AecAdapter

Observations = dict[str, Observation]
Infos = dict[str, dict[str, Any]]


def parallel_env(*args: Any, pad_masks: bool = False, mask_in_info: bool = False, **options: Any) -> "TurnByTurn":
    """One game as a PettingZoo parallel environment. It takes the options of `glt_env.env`.

    A step is one turn: the agent on turn plays, and the others' actions are ignored and may be left out.
    Each info has `"score"` and `"on_turn"` (1 or 0).

    Args:
        pad_masks: allow card 0 in a mask that would be empty, for trainers that sample an action for every agent.
        mask_in_info: copy `"action_mask"` into each info, where AgileRL looks for it. TorchRL rejects the copy.
    """
    return TurnByTurn(aec.env(*args, **options), pad_masks, mask_in_info)


class TurnByTurn(AecAdapter, ParallelEnv):  # type: ignore[misc]
    """One game behind PettingZoo's parallel API. Make one with `glt_env.parallel_env`."""

    def __init__(self, env: Env, pad_masks: bool, mask_in_info: bool) -> None:
        AecAdapter.__init__(self, env)
        self._pad_masks = one_of("pad_masks", pad_masks, (False, True))
        self._mask_in_info = one_of("mask_in_info", mask_in_info, (False, True))
        self.possible_agents = list(env.possible_agents)
        self.observation_spaces, self.action_spaces = env.observation_spaces, env.action_spaces
        self.agents: list[str] = []

    @fixed
    def pad_masks(self) -> bool:
        """Whether a mask that would be empty allows card 0."""
        return self._pad_masks

    @fixed
    def mask_in_info(self) -> bool:
        """Whether each info has a copy of the mask."""
        return self._mask_in_info

    def observation_space(self, agent: str) -> spaces.Dict:
        return self._env.observation_space(agent)

    def action_space(self, agent: str) -> "spaces.Discrete[np.int64]":
        return self._env.action_space(agent)

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Observations, Infos]:
        """Start a game. The seed and the options are those of `glt_env.env`."""
        self._env.reset(seed, options)
        self.agents = list(self._env.agents)
        return self._views()

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[Observations, dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        """Make the move of the agent on turn."""
        env = self._env
        if not self.agents:
            simulator_of(env)  # raises before the first reset
            raise RuntimeError("the game is over; call reset()")
        if not isinstance(actions, Mapping) or env.agent_selection not in actions:
            raise ValueError(f"actions must be a dict with an action for {env.agent_selection}, who is on turn")
        env.step(actions[env.agent_selection])
        observations, infos = self._views()
        if all(env.terminations.values()):
            self.agents = []
        return observations, dict(env.rewards), dict(env.terminations), dict(env.truncations), infos

    def _views(self) -> tuple[Observations, Infos]:
        observations = {agent: self._env.observe(agent) for agent in self.agents}
        infos: Infos = {}
        for agent, observation in observations.items():
            mask = observation["action_mask"]
            infos[agent] = {**self._env.infos[agent], "on_turn": int(mask.any())}
            if self._pad_masks and not mask.any():
                mask[0] = 1
            if self._mask_in_info:
                infos[agent]["action_mask"] = mask.copy()
        return observations, infos
