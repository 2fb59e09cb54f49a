"""What the trainer needs of a network, whether it is a standard one or a user's own."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

ILLEGAL = -1e15
"""The logit of an illegal action. It is finite, and so is its square, so that 0 x log 0 is 0 and never NaN."""
ROWS_A_BLOCK = 64

Architecture = dict[str, str | int]


class Output(NamedTuple):
    """What the network makes of n decisions, in float32. A loss gets one, with gradients."""

    log_policy: Tensor
    """[n, actions]: log-probabilities. That of an illegal action is a very low finite number."""
    values: Tensor
    """[n, players]: the critic's estimate of each player's return, from the player on turn, clockwise."""
    extras: tuple[Tensor, ...]
    """Whatever a user's `forward` returned after its logits, such as a belief head."""
    logits: Tensor
    """[n, actions]: the scores behind `log_policy`, illegal ones equally low. `dmc` reads them as action values."""


class Model(nn.Module, ABC):
    """A policy, which sees the observation alone, together with a critic, which sees the whole state."""

    architecture: Architecture
    """Stored in the policy file. Its "kind" says which code plays the weights."""

    def encode(self, states: Tensor) -> Tensor:
        """What a rollout stores of each state. It is done once for each decision, however often that is replayed."""
        return states

    @abstractmethod
    def forward(self, encoded: Tensor, masks: Tensor) -> tuple[Tensor, Tensor, tuple[Tensor, ...]]:
        """The logits, the values and the extras."""

    def output(self, encoded: Tensor, masks: Tensor) -> Output:
        logits, values, extras = self(encoded, masks)
        logits = logits.float().masked_fill(~masks, ILLEGAL)
        return Output(logits.log_softmax(dim=1), values.float(), extras, logits)

    def is_compiled(self) -> bool:
        """Whether its arithmetic runs in `glt_env.CompiledNetwork`. Its `encode` then packs eight flags into a byte."""
        return False

    def warm_up(self) -> None:
        """Compile whatever a first start must, before the run's clock starts."""

    def adapted(self, weights: dict[str, Tensor]) -> dict[str, Tensor]:
        """The weights of a policy to start from, changed to fit this model where that keeps the policy as it is."""
        return weights

    @property
    def dtype(self) -> torch.dtype:
        return next(self.parameters()).dtype

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device


def padded(rows: NDArray[np.int64]) -> NDArray[np.int64]:
    """The rows, with the first repeated up to a round number, so that the network meets few shapes."""
    return np.concatenate([rows, np.full(-len(rows) % ROWS_A_BLOCK, rows[0])])
