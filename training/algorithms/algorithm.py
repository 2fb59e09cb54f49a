"""What an algorithm is: a loss, a way to explore, and any state of its own."""

from abc import ABC, abstractmethod
from collections.abc import Mapping

from torch import Tensor, nn

from ..config.settings import Config
from ..networks.model import Output
from .batch import Batch
from .returns import lambda_returns
from .state import from_state, to_state
from .trajectories import Trajectories

Metrics = Mapping[str, Tensor | float]
Targets = tuple[Tensor, Tensor] | tuple[Tensor, Tensor, Mapping[str, Tensor]]

TRAINERS_ATTRIBUTES = ("config", "model", "network", "_changes")


class Algorithm(ABC):
    """A way to learn from games. A subclass needs only `loss`, and is passed as `train(config, algorithm=...)`.

    The trainer plays the games, shares the work among threads and ranks, and does the optimiser's steps, the log and
    the saves. `targets`, `loss` and `behaviour` run on several threads, so change state in `after_update` only.

    One object can train several runs. Each begins without the changes that the last one made to its attributes.
    """

    config: Config
    """The run's settings. The trainer sets this, `model` and `network` before it calls `start`."""
    model: nn.Module
    """The network that is being trained. `batch.output_of` runs it, or a copy of it."""
    network: nn.Module
    """The same weights, as the module that you gave, or else as a `SuitNetwork`."""
    greedy: bool = False
    """Whether the learned policy is meant to play its best card, not to sample. The log's `nash_conv` follows this."""

    def start(self) -> None:  # noqa: B027
        """Make the algorithm's state. A resumed run then loads the saved state into it.

        A module or a parameter that is made here is trained on the loss, by Adam at `adam_rate`, and is kept equal
        across ranks. That leaves out copies of `model` or `network`, and weights that have their own optimiser.
        New tensors are made on the run's device.
        """

    def targets(self, games: Trajectories) -> Targets:
        """What the loss learns from. It is called once an update on each worker, without gradients.

        Returns:
            The advantages [turns, games], which the trainer then normalises, and the returns [turns, games, players].
            A third item, a dict of tensors [turns, games, ...], reaches the loss as `batch.extras`. By default they
            are from GAE, weighted by `games.importance` so that they are those of play without exploration.
        """
        config = self.config
        importance = games.importance[..., None] if config.exploration or config.final_exploration else None
        returns = lambda_returns(
            games.rewards, games.values, games.learner, config.gamma, config.gae_lambda, importance
        )
        return (returns - games.values).gather(2, games.players[..., None])[..., 0] * games.learner, returns

    @abstractmethod
    def loss(self, batch: Batch, output: Output) -> tuple[Tensor, Metrics]:
        """The number to minimise, as a mean over the batch's decisions, and any numbers to log by name."""

    def behaviour(self, output: Output, masks: Tensor, progress: float) -> Tensor:
        """[n, actions]: the log-probabilities that training games are played with. They become `old_log_policy`."""
        return output.log_policy

    def after_update(self, metrics: Mapping[str, float], progress: float) -> None:  # noqa: B027
        """Called on every rank after each update, with the same metrics and the same weights on all of them."""

    def state_dict(self) -> dict[str, Tensor]:
        """What a save keeps. Under torchrun, a new run gives every rank the main rank's.

        By default it is each attribute that is a number, text, an array, a tensor, a module, an optimiser, a random
        generator, or an ordinary container or object of these. Nothing is pickled.
        """
        return to_state(own_attributes(self))

    def load_state_dict(self, state: Mapping[str, Tensor]) -> None:
        """The reverse of `state_dict`. It follows `start`, which must make any module, optimiser or generator."""
        vars(self).update(from_state(state, vars(self), next(self.model.parameters()).device))


def own_attributes(algorithm: Algorithm) -> dict[str, object]:
    """Without the trainer's."""
    return {name: value for name, value in vars(algorithm).items() if name not in TRAINERS_ATTRIBUTES}
