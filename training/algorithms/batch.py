"""The decisions of one worker's games, and a minibatch of them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar, cast

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

import glt_env

from ..networks.model import Model, Output
from ..networks.own import OwnModel
from ..networks.standard import standard_model_of

T = TypeVar("T")
Packed = NDArray[np.uint8]


@dataclass
class Rollout:
    """The learner's decisions in one worker's games, with their targets."""

    env: glt_env.BatchEnv
    states: Packed
    encoded: Tensor
    masks: Tensor
    actions: Tensor
    log_policy: Tensor
    values: Tensor
    advantages: Tensor
    returns: Tensor
    extras: dict[str, Tensor]

    def __len__(self) -> int:
        return len(self.actions)


def observation_size(env: glt_env.BatchEnv) -> int:
    return max(int(field.slice.stop) for field in env.observation_fields.values())


def unpacked(states: Packed, env: glt_env.BatchEnv) -> Tensor:
    """From a bit for each flag to a byte."""
    return torch.from_numpy(
        np.unpackbits(states, axis=1, count=env.state_space.shape[0], bitorder="little").view(np.int8)
    )


def encoded(states: Packed, env: glt_env.BatchEnv, model: Model) -> Tensor:
    return torch.from_numpy(states) if model.is_compiled() else unpacked(states, env).to(model.device)


class Batch:
    """The n decisions of one gradient step on one worker. Each field is a tensor with a row for each decision."""

    masks: Tensor
    """[n, actions]: True for a legal action."""
    actions: Tensor
    """[n]: the action that was taken."""
    old_log_policy: Tensor
    """[n, actions]: the log-probabilities that it was drawn from, before `Config.exploration` was mixed in."""
    advantages: Tensor
    """[n]: how much better the action did than the critic expected, with mean 0 and variance 1 over the update."""
    returns: Tensor
    """[n, players]: each player's scaled lambda-return, from the player on turn, clockwise."""
    extras: dict[str, Tensor]
    """These decisions' rows of whatever `Algorithm.targets` returned after the returns."""
    progress: float
    """The share of the run that is done, from 0 to 1."""

    def __init__(self, rollout: Rollout, rows: Tensor, progress: float, weights: Tensor | None = None) -> None:
        self._rollout, self._rows, self._weights = rollout, rows, weights
        self._encoded = rollout.encoded.index_select(0, rows)
        self.masks = rollout.masks.index_select(0, rows)
        self.actions = rollout.actions.index_select(0, rows)
        self.old_log_policy = rollout.log_policy.index_select(0, rows)
        self.advantages = rollout.advantages.index_select(0, rows)
        self.returns = rollout.returns.index_select(0, rows)
        self.extras = {name: extra.index_select(0, rows) for name, extra in rollout.extras.items()}
        self.progress = progress

    def __len__(self) -> int:
        return len(self._rows)

    @cached_property
    def states(self) -> Tensor:
        """[n, state length], as floats: the whole position, hidden cards included."""
        return unpacked(self._rollout.states[self._rows.cpu().numpy()], self._rollout.env).to(self._rows.device).float()

    @property
    def observations(self) -> Tensor:
        """[n, observation length], as floats: what the player on turn saw."""
        return self.states[:, : observation_size(self._rollout.env)]

    def played(self, by_card: Tensor) -> Tensor:
        """From [n, actions] to [n]: each row's entry for the action that was taken."""
        return by_card.gather(1, self.actions[:, None])[:, 0]

    def output_of(self, model: nn.Module) -> Output:
        """What a network makes of these decisions. Its gradient is corrected for `Config.sample_share`.

        Args:
            model: an algorithm's `model` or `network`, a copy of either, or any module with `forward` and `value`.
        """
        if isinstance(model, Model):
            output = model.output(self._encoded, self.masks)
        else:
            output = run_network(model, self._rollout.env, self.states.char(), self.masks)
        return output if self._weights is None else reweighted(output, self._weights)


def run_network(module: nn.Module, env: glt_env.BatchEnv, states: Tensor, masks: Tensor) -> Output:
    if not isinstance(module, Model):
        module = standard_model_of(module) or OwnModel(env, module, type(module).__name__)
    return module.output(module.encode(states), masks)


def reweighted(part: T, weights: Tensor) -> T:
    """A network's output, or a part of it, such that a gradient through a row is multiplied by the row's weight.

    So any loss that is a mean over the decisions is corrected, and none has to know that they were sampled.
    """
    if isinstance(part, Tensor) and part.requires_grad and part.shape[:1] == weights.shape:
        alias = part.view_as(part)  # the network's own later use of the tensor must not be weighted twice
        factors = weights.reshape(-1, *[1] * (part.ndim - 1)).to(part.dtype)
        alias.register_hook(lambda gradient: gradient * factors)
        return cast(T, alias)
    if isinstance(part, Mapping):
        return cast(T, {key: reweighted(entry, weights) for key, entry in part.items()})
    if isinstance(part, tuple | list):
        entries = [reweighted(entry, weights) for entry in part]
        return cast(T, getattr(part, "_make", type(part))(entries))  # a named tuple stays one
    return part
