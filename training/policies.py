"""Between a torch model, a policy file and an agent."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

import glt_env

from .model import Model, OwnNetwork
from .rollout import padded


class TorchPolicy(glt_env.Policy):
    def __init__(self, env: glt_env.BatchEnv, model: Model, seed: int | None = None, sample: bool = False) -> None:
        super().__init__(env, seed, sample)
        self._model, self._state_size = model, env.state_space.shape[0]

    @torch.no_grad()
    def logits(self, observations: NDArray[np.int8], masks: NDArray[np.int8]) -> NDArray[np.floating]:
        rows, device = padded(np.arange(len(masks))), next(self._model.parameters()).device
        states = np.zeros((len(rows), self._state_size), np.int8)  # the hidden part only feeds the critic
        states[:, : observations.shape[1]] = observations[rows]
        self._model.eval()
        encoded = self._model.encode(torch.from_numpy(states).to(device))
        logits: NDArray[np.floating] = (
            self._model.judge(encoded, torch.from_numpy(masks[rows]).to(device))[0].cpu().numpy()
        )
        return logits[: len(masks)]


def load_weights(model: Model, file: glt_env.PolicyFile) -> None:
    """Inputs that the file's network lacked, which are the totals under `win`, start with weights of zero."""
    stored = {name: torch.from_numpy(array.copy()) for name, array in file.weights.items()}
    own = model.state_dict()
    if "table_inputs" in own and "table_inputs" in stored:
        gained = len(own["table_inputs"]) - len(stored["table_inputs"])
        stored["table_inputs"] = torch.cat([stored["table_inputs"], own["table_inputs"][len(stored["table_inputs"]) :]])
        stored["trunk.0.weight"] = torch.nn.functional.pad(stored["trunk.0.weight"], (0, gained))
    for name in sorted(own.keys() | stored.keys()):
        shapes = [tuple(side[name].shape) if name in side else "missing" for side in (stored, own)]
        if shapes[0] != shapes[1]:
            raise ValueError(
                f"{file.path} does not fit the network: {name!r} is {shapes[0]} there and {shapes[1]} here"
            )
    model.load_state_dict(stored)


def load_custom(file: glt_env.PolicyFile, network: Any, sample: bool, seed: int | None) -> glt_env.Policy:
    env = glt_env.batch_env(1, **file.game_options)
    model = OwnNetwork(env, network(env))
    load_weights(model, file)
    policy = TorchPolicy(env, model, seed, sample)
    policy.name, policy.sha256 = str(file.path), file.sha256
    return policy
