"""A learner as plain arrays: all of it for a save, or its weights for a policy."""

import torch
from torch import Tensor

from .ppo import Learner
from .run_folder import Arrays


def snapshot(learner: Learner) -> Arrays:
    return _arrays(_state(learner))


def restore(learner: Learner, arrays: Arrays) -> None:
    state = _state(learner)
    if {name: array.shape for name, array in arrays.items()} != {name: tuple(own.shape) for name, own in state.items()}:
        raise ValueError("the saved state does not fit the network that the run's config describes")
    for name, tensor in state.items():
        tensor.copy_(torch.from_numpy(arrays[name].copy()))
    learner.optimiser.publish()


def policy_weights(learner: Learner) -> Arrays:
    """The float32 master weights, even where the model computes in bfloat16."""
    return _arrays(learner.model.state_dict() | learner.optimiser.weights())


def _state(learner: Learner) -> dict[str, Tensor]:
    trained = learner.optimiser.weights()
    buffers = {f"buffer.{name}": tensor for name, tensor in learner.model.state_dict().items() if name not in trained}
    return learner.optimiser.state() | buffers


def _arrays(tensors: dict[str, Tensor]) -> Arrays:
    widened = {name: tensor.float() if tensor.is_floating_point() else tensor for name, tensor in tensors.items()}
    return {name: tensor.cpu().numpy().copy() for name, tensor in widened.items()}
