"""A user's own network."""

from collections.abc import Callable

from torch import Tensor, nn

import glt_env

from ..hooks import naming_errors
from .model import Model


class OwnModel(Model):
    """Wraps a module with `forward(observations)` and `value(states)`. Its policy cannot see a hidden card."""

    def __init__(self, env: glt_env.BatchEnv, module: nn.Module, name: str) -> None:
        super().__init__()
        self._name = f"the network {name}"
        if not isinstance(module, nn.Module) or not callable(getattr(module, "value", None)):
            raise ValueError(f"{self._name} must be a torch module with forward(observations) and value(states)")
        self.architecture = {"kind": "custom"}
        self.module = module  # the prefix of its weights in a policy file
        self._observed = max(field.slice.stop for field in env.observation_fields.values())
        self._players = env.num_players

    def forward(self, encoded: Tensor, masks: Tensor) -> tuple[Tensor, Tensor, tuple[Tensor, ...]]:
        states = encoded.to(self.dtype)
        critic: Callable[[Tensor], Tensor] = self.module.value  # type: ignore[assignment]
        with naming_errors(self._name):
            results = self.module(states[:, : self._observed])
            values = critic(states)
        logits, *extras = results if isinstance(results, tuple | list) and results else [results]
        self._check_shape("forward", logits, tuple(masks.shape))
        self._check_shape("value", values, (len(masks), self._players))
        for method, numbers in (("forward", logits.masked_fill(~masks, 0)), ("value", values)):
            if not numbers.isfinite().all():
                raise FloatingPointError(f"{self._name}: {method} returned NaN or infinity")
        return logits, values, tuple(extras)

    def _check_shape(self, method: str, result: object, shape: tuple[int, ...]) -> None:
        found = tuple(result.shape) if isinstance(result, Tensor) else type(result).__name__
        if found != shape:
            raise ValueError(f"{self._name}: {method} must return a tensor of shape {shape}, not {found}")
