"""What an algorithm is: a loss, a way to explore, and any state of its own."""

from abc import ABC, abstractmethod
from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn

from ..config.settings import Config
from ..networks.model import Output
from .batch import Batch

Metrics = Mapping[str, Tensor | float]


class Algorithm(ABC):
    """A way to learn from games. A subclass needs only `loss`, and is passed as `train(config, algorithm=...)`.

    The trainer plays the games, computes the returns, shares the work among threads and ranks, and does the optimiser's
    steps, the log and the saves. `loss` and `behaviour` run on several threads, so change state in `after_update` only.
    """

    config: Config
    """The run's settings. The trainer sets this and `model` before it calls `start`."""
    model: nn.Module
    """The network that is being trained. `batch.output_of` runs it, or a copy of it."""
    greedy: bool = False
    """Whether the learned policy is meant to play its best card, not to sample. The log's `nash_conv` follows this."""

    def start(self) -> None:  # noqa: B027
        """Make any state that depends on the settings or the network. A resumed run then loads the saved state."""

    @abstractmethod
    def loss(self, batch: Batch, output: Output) -> tuple[Tensor, Metrics]:
        """The number to minimise, as a mean over the batch's decisions, and any numbers to log by name."""

    def behaviour(self, output: Output, masks: Tensor, progress: float) -> Tensor:
        """[n, cards]: the log-probabilities that training games are played with. They become `old_log_policy`."""
        return output.log_policy

    def after_update(self, metrics: Mapping[str, float], progress: float) -> None:  # noqa: B027
        """Called on every rank after each update, with the same metrics and the same weights on all of them."""

    def state_dict(self) -> dict[str, Tensor]:
        """What a save keeps: by default, each attribute that is a number, an array, a tensor or a torch module."""
        state: dict[str, Tensor] = {}
        for name, value in vars(self).items():
            if isinstance(value, nn.Module) and value is not self.model:
                state |= value.state_dict(prefix=f"{name}.")
            elif isinstance(value, Tensor):
                state[name] = value
            elif isinstance(value, int | float | np.number | np.ndarray):
                state[name] = torch.from_numpy(np.array(value))
        return state

    def load_state_dict(self, state: Mapping[str, Tensor]) -> None:
        """The reverse of `state_dict`. It is called after `start`, which must have made every attribute."""
        for name in dict.fromkeys(key.partition(".")[0] for key in state):
            value = getattr(self, name, None)
            if isinstance(value, nn.Module):
                prefix = f"{name}."
                value.load_state_dict({key.removeprefix(prefix): state[key] for key in state if key.startswith(prefix)})
            elif isinstance(value, Tensor):
                setattr(self, name, state[name].to(value))
            elif isinstance(value, np.ndarray | np.number):
                setattr(self, name, state[name].numpy()[()])
            elif isinstance(value, int | float):
                setattr(self, name, state[name].item())
            else:
                raise ValueError(f"the save has the attribute {name!r}, so start() must make it, with the same type")
