"""The decisions of one worker's games, and a minibatch of them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from torch import Tensor, nn

from ..networks.model import Model, Output


@dataclass
class Rollout:
    """A row for each real choice that the learner made. Forced moves never reach the network."""

    encoded: Tensor
    masks: Tensor
    actions: Tensor
    log_policy: Tensor
    advantages: Tensor
    returns: Tensor
    observation_size: int
    replay_states: Callable[[], Tensor]

    def __len__(self) -> int:
        return len(self.actions)

    @cached_property
    def states(self) -> Tensor:
        """Few losses read these, so they are not stored. The first reader has the games replayed."""
        return self.replay_states()


class Batch:
    """The n decisions of one gradient step on one worker. Each field is a tensor with a row for each decision."""

    masks: Tensor
    """[n, cards]: True for a legal card."""
    actions: Tensor
    """[n]: the card that was played."""
    old_log_policy: Tensor
    """[n, cards]: the log-probabilities that it was drawn from."""
    advantages: Tensor
    """[n]: how much better the card did than the critic expected, with mean 0 and variance 1 over the update."""
    returns: Tensor
    """[n, players]: each player's scaled lambda-return, from the player on turn, clockwise."""
    progress: float
    """The share of the run that is done, from 0 to 1."""

    def __init__(self, rollout: Rollout, rows: Tensor, progress: float) -> None:
        self._rollout, self._rows = rollout, rows
        self._encoded = rollout.encoded.index_select(0, rows)
        self.masks = rollout.masks.index_select(0, rows)
        self.actions = rollout.actions.index_select(0, rows)
        self.old_log_policy = rollout.log_policy.index_select(0, rows)
        self.advantages = rollout.advantages.index_select(0, rows)
        self.returns = rollout.returns.index_select(0, rows)
        self.progress = progress

    def __len__(self) -> int:
        return len(self._rows)

    @cached_property
    def states(self) -> Tensor:
        """[n, state length], as floats: the whole position, hidden cards included."""
        return self._rollout.states.index_select(0, self._rows).float()

    @property
    def observations(self) -> Tensor:
        """[n, observation length], as floats: what the player on turn saw."""
        return self.states[:, : self._rollout.observation_size]

    def played(self, by_card: Tensor) -> Tensor:
        """From [n, cards] to [n]: each row's entry for the card that was played."""
        return by_card.gather(1, self.actions[:, None])[:, 0]

    def output_of(self, model: nn.Module) -> Output:
        """What an algorithm's `model`, or a copy of it such as a target network, makes of these decisions."""
        if not isinstance(model, Model):
            raise ValueError("output_of takes an algorithm's model or a copy of it; call other modules on observations")
        return model.output(self._encoded, self.masks)
