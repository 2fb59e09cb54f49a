"""Muon for the matrices and Adam for the rest, on one flat float32 copy of the weights.

Muon is from Jordan et al., 2024 (https://kellerjordan.github.io/posts/muon/), and Adam from Kingma and Ba, 2014.

Flat buffers make summing gradients over threads and ranks, and copying to a bfloat16 model, one operation each. Each
matrix's step can run on its own thread. torch.optim offers neither, and its Muon always computes in bfloat16.
"""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import accumulate

import torch
from torch import Tensor, nn

MUON_MOMENTUM = 0.9
ADAM_BETAS = (0.9, 0.99)
THINNEST_MATRIX = 8
# Three quintic Newton-Schulz steps, which bring all but the smallest singular values near 1.
_QUINTICS = ((4.08, -6.89, 2.93), (3.74, -5.59, 2.3), (2.88, -3.14, 1.2))


class Optimiser:
    def __init__(self, model: nn.Module, dtype: torch.dtype, use_muon: bool, weight_decay: float) -> None:
        """Takes the model's float32 weights as the master copy, and leaves the model computing in `dtype`."""
        trained = {name: weight for name, weight in model.named_parameters() if weight.requires_grad}
        matrices = {name: weight for name, weight in trained.items() if use_muon and _suits_muon(weight)}
        ordered = matrices | trained
        self._names, self.parameters = list(ordered), list(ordered.values())
        self._weights = torch.cat([weight.detach().float().flatten() for weight in self.parameters])
        self._momentum, self._variance = torch.zeros_like(self._weights), torch.zeros_like(self._weights)
        self._steps = torch.zeros((), dtype=torch.int64)
        self._working, self._weight_decay = self._weights.to(dtype), weight_decay
        model.to(dtype)
        for weight, view in zip(self.parameters, self._views(self._working), strict=True):
            weight.data = view
        self._matrices = len(matrices)
        self._starts = [0, *accumulate(weight.numel() for weight in self.parameters)]
        self._adam_from = self._starts[self._matrices]
        self.gradient = torch.zeros_like(self._weights)
        """What `step` reads."""
        self._pieces = list(zip(*map(self._views, (self._weights, self._momentum, self.gradient)), strict=True))

    @property
    def flat(self) -> Tensor:
        """The master weights, in the order of `weights`."""
        return self._weights

    def weights(self) -> dict[str, Tensor]:
        return dict(zip(self._names, self._views(self._weights), strict=True))

    def state(self) -> dict[str, Tensor]:
        """Views of all that a save needs. After writing into them, call `publish`."""
        flats = {"weights": self._weights, "momentum": self._momentum, "variance": self._variance}
        return {"optimiser_steps": self._steps} | {
            f"{kind}.{name}": view
            for kind, flat in flats.items()
            for name, view in zip(self._names, self._views(flat), strict=True)
        }

    def step(
        self,
        muon_rate: float,
        adam_rate: float,
        run: Callable[[Iterable[Callable[[], None]]], object],
        changed: Callable[[int, int], None] | None = None,
    ) -> None:
        """Follow `gradient`.

        Args:
            run: carries out independent jobs, perhaps side by side.
            changed: is called within each job, with the stretch of `flat` that it has finished.
        """

        def muon(index: int) -> None:
            weight, momentum, gradient = self._pieces[index]
            self._muon(weight, momentum, gradient, muon_rate)
            if changed:
                changed(self._starts[index], self._starts[index + 1])

        def adam() -> None:
            self._adam(self.gradient[self._adam_from :], adam_rate)
            if changed:
                changed(self._adam_from, self._starts[-1])

        self._steps += 1
        largest_first = sorted(range(self._matrices), key=lambda index: -self.parameters[index].numel())
        run([*(partial(muon, index) for index in largest_first), adam])
        self.publish()

    def publish(self) -> None:
        """Copy the master weights into the model."""
        self._working.copy_(self._weights)

    def _muon(self, weight: Tensor, momentum: Tensor, gradient: Tensor, rate: float) -> None:
        momentum.lerp_(gradient, 1 - MUON_MOMENTUM)
        direction = orthogonalised(gradient.lerp(momentum, MUON_MOMENTUM).to(self._working.dtype))
        weight.mul_(1 - rate * self._weight_decay).add_(direction, alpha=-rate)

    def _adam(self, gradient: Tensor, rate: float) -> None:
        weights, mean, variance = (flat[self._adam_from :] for flat in (self._weights, self._momentum, self._variance))
        mean.lerp_(gradient, 1 - ADAM_BETAS[0])
        variance.lerp_(gradient.square(), 1 - ADAM_BETAS[1])
        mean_bias, variance_bias = (1 - beta ** int(self._steps) for beta in ADAM_BETAS)
        weights.addcdiv_(mean, (variance / variance_bias).sqrt_().add_(1e-8), value=-rate / mean_bias)

    def _views(self, flat: Tensor) -> list[Tensor]:
        pieces = flat.split([weight.numel() for weight in self.parameters])
        return [piece.view(weight.shape) for piece, weight in zip(pieces, self.parameters, strict=True)]


def _suits_muon(weight: Tensor) -> bool:
    return weight.ndim == 2 and min(weight.shape) >= THINNEST_MATRIX


def orthogonalised(matrix: Tensor) -> Tensor:
    is_tall = matrix.shape[0] > matrix.shape[1]
    matrix = (matrix.T if is_tall else matrix) / (matrix.norm() + 1e-7)
    for linear, cubic, quintic in _QUINTICS:
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic), matrix, beta=linear)
    return matrix.T if is_tall else matrix
