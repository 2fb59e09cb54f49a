"""Between tensors and the arrays that files hold."""

from collections.abc import Mapping

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

import glt_env

from .model import Model

Arrays = dict[str, NDArray[np.generic]]


def to_arrays(tensors: Mapping[str, Tensor]) -> Arrays:
    """Copies on the CPU. NumPy has no bfloat16, and float32 holds it exactly."""
    widened = {name: tensor.float() if tensor.dtype == torch.bfloat16 else tensor for name, tensor in tensors.items()}
    return {name: tensor.detach().cpu().numpy().copy() for name, tensor in widened.items()}


def to_tensors(arrays: Arrays) -> dict[str, Tensor]:
    return {name: torch.from_numpy(array.copy()) for name, array in arrays.items()}


def load_weights(model: Model, file: glt_env.PolicyFile) -> None:
    stored, own = model.adapted(to_tensors(file.weights)), model.state_dict()
    for name in sorted(own.keys() | stored.keys()):
        there, here = (tuple(side[name].shape) if name in side else "missing" for side in (stored, own))
        if there != here:
            raise ValueError(f"{file.path} does not fit the network: {name!r} is {there} there and {here} here")
    model.load_state_dict(stored)
