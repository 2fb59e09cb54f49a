"""The whole games of one worker in one update, as an algorithm sees them before it sets the targets."""

import copy
from functools import cached_property
from typing import Self

import torch
from torch import Tensor, nn

from ..networks.model import Output
from .batch import Decisions, run_network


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

    def __init__(self, decisions: Decisions, fields: dict[str, Tensor]) -> None:
        self._decisions, self._by_turn = decisions, decisions.by_turn
        vars(self).update(fields)

    @cached_property
    def masks(self) -> Tensor:
        """[turns, games, actions]: True for a legal action."""
        return self._by_turn(self._decisions.replayed[1])

    @cached_property
    def log_policy(self) -> Tensor:
        """[turns, games, actions]: the log-probabilities that the action was drawn from."""
        return self._by_turn(self._decisions.played_log_policy, self._decisions.learners)

    @cached_property
    def states(self) -> Tensor:
        """[turns, games, state length], as floats: the whole position, hidden cards included."""
        return self._by_turn(self._decisions.replayed[0].float())

    @cached_property
    def observations(self) -> Tensor:
        """[turns, games, observation length], as floats: what the player on turn saw."""
        return self.states[..., : self._decisions.observation_size]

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
        decisions = self._decisions
        states, masks = decisions.replayed
        output = run_network(model, decisions.env, states, masks)
        values = torch.empty_like(output.values).scatter_(1, decisions.seats, output.values)
        extras = tuple(self._by_turn(part) if isinstance(part, Tensor) else part for part in output.extras)
        return Output(self._by_turn(output.log_policy), self._by_turn(values), extras, self._by_turn(output.logits))
