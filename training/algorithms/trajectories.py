"""The whole games of one worker in one update, as an algorithm sees them before it sets the targets."""

import copy
import math
from functools import cached_property
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

import glt_env

from ..compiled.play_kernels import Log
from ..networks.model import ILLEGAL, Output
from .batch import observation_size, run_network, unpacked


class Trajectories:
    """One worker's games, from the deal to the end, for `Algorithm.targets`.

    A turn is a decision at the table, so forced moves have none. Each field is a tensor on the network's device, and is
    zero after a game's end. An axis of players is by seat. The large fields are made only if they are read.
    """

    valid: Tensor
    """[turns, games]: False after a game's end."""
    learner: Tensor
    """[turns, games]: False where a fixed opponent moved. `values` and `log_policy` are zero there."""
    players: Tensor
    """[turns, games]: the seat on turn."""
    actions: Tensor
    """[turns, games]: what was chosen."""
    values: Tensor
    """[turns, games, players]: the critic's estimates, just before the turn."""
    rewards: Tensor
    """[turns, games, players]: what was paid between this turn and the next, scaled to a size of about 1."""
    importance: Tensor
    """[turns, games]: an action's probability without `Config.exploration`, over that with it. Otherwise 1."""

    def __init__(self, env: glt_env.BatchEnv, log: Log, exploration: float, device: torch.device) -> None:
        self._env, self._log, self._exploration, self._device = env, log, exploration, device
        self._shape = int(log.turns.max()) + 1, len(env)
        self._places = self._tensor(log.turns * len(env) + log.games)
        self._seats = self._tensor((log.movers[:, None] + np.arange(env.num_players)) % env.num_players)
        self.valid, self.learner = self._by_turn(np.ones_like(log.learner)), self._by_turn(log.learner)
        self.players, self.actions = self._by_turn(log.movers), self._by_turn(log.actions)
        self.values, self.rewards = self._by_turn(self._by_seat(self._tensor(log.values))), self._by_turn(log.rewards)
        self.importance = self._by_turn(log.importance).where(self.valid, 1)

    @cached_property
    def masks(self) -> Tensor:
        """[turns, games, actions]: True for a legal action."""
        return self._by_turn(self._log.masks != 0)

    @cached_property
    def log_policy(self) -> Tensor:
        """[turns, games, actions]: the log-probabilities that the action was drawn from."""
        log = self._log
        played = explored(self._tensor(log.log_policy), self._tensor(log.masks != 0), self._exploration)
        return self._by_turn(played.where(self._tensor(log.learner[:, None]), 0))

    @cached_property
    def states(self) -> Tensor:
        """[turns, games, state length], as floats: the whole position, hidden cards included."""
        return self._by_turn(unpacked(self._log.states, self._env).to(self._device).float())

    @cached_property
    def observations(self) -> Tensor:
        """[turns, games, observation length], as floats: what the player on turn saw."""
        return self.states[..., : observation_size(self._env)]

    def replace(self, **fields: Tensor) -> Self:
        """A copy with other values in some fields, which keep their shapes."""
        changed = copy.copy(self)
        for name, value in fields.items():
            if name.startswith("_") or not isinstance(old := getattr(self, name, None), Tensor):
                raise ValueError(f"the games have no field {name!r}")
            if not isinstance(value, Tensor) or value.shape != old.shape:
                raise ValueError(f"{name} must be a tensor of shape {tuple(old.shape)}")
            setattr(changed, name, value)
        return changed

    def output_of(self, model: nn.Module) -> Output:
        """What a network makes of every turn, the opponents' too. Each field starts with the axes [turns, games].

        Args:
            model: an algorithm's `model` or `network`, a copy of either, or any module with `forward` and `value`.
        """
        states = unpacked(self._log.states, self._env).to(self._device)
        output = run_network(model, self._env, states, self._tensor(self._log.masks != 0))
        values = self._by_turn(self._by_seat(output.values))
        extras = tuple(self._by_turn(part) if isinstance(part, Tensor) else part for part in output.extras)
        return Output(self._by_turn(output.log_policy), values, extras, self._by_turn(output.logits))

    def _tensor(self, array: NDArray[Any]) -> Tensor:
        return torch.from_numpy(array).to(self._device)

    def _by_seat(self, from_the_mover: Tensor) -> Tensor:
        return torch.empty_like(from_the_mover).scatter_(1, self._seats, from_the_mover)

    def _by_turn(self, rows: Tensor | NDArray[Any]) -> Tensor:
        """From a row for each decision to [turns, games, ...], with zeros everywhere else."""
        rows = rows if isinstance(rows, Tensor) else self._tensor(rows)
        spread = rows.new_zeros(math.prod(self._shape), *rows.shape[1:])
        spread[self._places] = rows
        return spread.view(*self._shape, *rows.shape[1:])


def explored(log_policy: Tensor, masks: Tensor, share: float) -> Tensor:
    """The log-probabilities once that share of the moves is uniformly random."""
    if not share:
        return log_policy
    return log_policy.softmax(dim=1).lerp(masks / masks.sum(dim=1, keepdim=True), share).log().clamp(min=ILLEGAL)
