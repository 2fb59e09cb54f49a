"""A model in memory as an agent."""

import numpy as np
import torch
from numpy.typing import NDArray

import glt_env

from .model import Model, padded


class TorchPolicy(glt_env.Policy):
    def __init__(self, env: glt_env.BatchEnv, model: Model, sample: bool = False) -> None:
        super().__init__(env, 0, sample)
        self._model, self._state_size = model, env.state_space.shape[0]

    @torch.no_grad()
    def logits(self, observations: NDArray[np.int8], masks: NDArray[np.int8]) -> NDArray[np.float32]:
        rows, model = padded(np.arange(len(masks))), self._model.eval()
        states = np.zeros((len(rows), self._state_size), np.int8)  # the hidden part only feeds the critic
        states[:, : observations.shape[1]] = observations[rows]
        encoded = model.encode(torch.from_numpy(states).to(model.device))
        output = model.output(encoded, torch.from_numpy(masks[rows] != 0).to(model.device))
        return np.asarray(output.logits[: len(masks)].cpu().numpy())
