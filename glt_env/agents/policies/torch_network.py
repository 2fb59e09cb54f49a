"""A user's own torch module, with weights from a policy file. This is the only use of torch in the package."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from ..._checks import require
from ...engine.bits import Bits
from ...envs.batch import BatchEnv
from ...games.table import Table
from ...networks.file import PolicyFile
from ...networks.network import Logits, Network
from ..spec import AgentSpec
from ..user_code import UserCode, name_of

NetworkFactory: TypeAlias = Callable[[BatchEnv], Any]
"""Makes a torch module for an environment."""

WEIGHT_PREFIX = "module."
# torch builds and keeps a kernel for every shape that it meets, so larger batches are padded to a multiple of this.
ROWS_A_BLOCK = 32


class TorchNetwork(Network):
    """The module's `forward` takes float observations, and returns the logits or a tuple that starts with them."""

    thread_safe = False

    def __init__(self, file: PolicyFile, table: Table, factory: str | NetworkFactory) -> None:
        torch = require("torch", "train")
        self._name = f"the network {factory if isinstance(factory, str) else name_of(factory)}"
        make = AgentSpec("python", factory).load() if isinstance(factory, str) else factory
        if isinstance(make, torch.nn.Module) or not callable(make):
            raise ValueError(f"{self._name} must be a class or a function that makes a torch module from `env`")
        env = BatchEnv(table, 1)
        # The module's initial weights are thrown away, so drawing them should not move the user's random stream.
        with torch.random.fork_rng(devices=[]), UserCode(self._name):
            self._module = make(env)
        if not isinstance(self._module, torch.nn.Module):
            raise ValueError(f"{self._name} must make a torch module, not {type(self._module).__name__}")
        self._load_weights(file)
        self._module.eval()

    def logits(self, observations: Bits, masks: Bits) -> Logits:
        torch = require("torch", "train")
        padding = -len(masks) % ROWS_A_BLOCK if len(masks) > ROWS_A_BLOCK else 0
        rows = torch.from_numpy(np.pad(observations, ((0, padding), (0, 0)), "edge") if padding else observations)
        like = next(self._module.parameters(), torch.zeros(0))
        with torch.no_grad(), UserCode(self._name):
            output = self._module(rows.to(like))
        logits = output[0] if isinstance(output, tuple) and output else output
        shape = (len(rows), masks.shape[1])
        if not isinstance(logits, torch.Tensor) or logits.shape != shape:
            found = tuple(logits.shape) if isinstance(logits, torch.Tensor) else type(logits).__name__
            raise ValueError(f"{self._name} must return logits of shape {shape}, not {found}")
        return np.asarray(logits[: len(masks)].float().cpu().numpy())

    def _load_weights(self, file: PolicyFile) -> None:
        torch = require("torch", "train")
        stored = {name.removeprefix(WEIGHT_PREFIX): array for name, array in file.weights.items()}
        own = self._module.state_dict()
        for name in sorted(own.keys() | stored.keys()):
            in_file, in_module = (tuple(side[name].shape) if name in side else "missing" for side in (stored, own))
            if in_file != in_module:
                raise ValueError(
                    f"{file.path} does not fit {self._name}: {name!r} is {in_file} in the file and {in_module} in "
                    "the network. Give the network that the policy was trained with."
                )
        self._module.load_state_dict({name: torch.from_numpy(array.copy()) for name, array in stored.items()})
