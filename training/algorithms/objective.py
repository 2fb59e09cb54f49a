"""An algorithm together with a user's extra loss terms, with every result checked."""

import math
import numbers
from collections.abc import Callable, Mapping, Sequence

import numpy as np
import torch
from torch import Tensor

import glt_env

from ..config.settings import scheduled
from ..hooks import label_of, naming_errors, short_name
from ..networks.model import ILLEGAL, Output
from .algorithm import Algorithm
from .batch import Batch, Rollout, observation_size, unpacked
from .dmc import DMC
from .imitation import Imitation
from .mmd import MMD
from .ppo import PPO
from .trajectories import Trajectories

Loss = Callable[[Batch, Output], Mapping[str, Tensor]]

TRAINER_METRICS = frozenset(
    {"update", "steps", "seconds", "decisions", "total_decisions"}
    | {"grad_norm", "rate_scale", "explained_variance", "nash_conv", "anchor_kl"}
)
ANCHOR, LEAST_CHANCE = "anchor_log_policy", 1e-12
_BUILT_IN = (
    Algorithm.targets,
    Algorithm.behaviour,
    DMC.behaviour,
    Algorithm.loss,
    PPO.loss,
    MMD.loss,
    DMC.loss,
    Imitation.loss,
)


class Objective:
    """The names are for errors: "the algorithm ppo", "the loss kl_to_old"."""

    def __init__(
        self, algorithm: Algorithm, algorithm_name: str, extra: Loss | None, anchor: "glt_env.Policy | None" = None
    ) -> None:
        self._anchor = anchor
        self.algorithm, self._algorithm_name = algorithm, algorithm_name
        self._extra, self._extra_name = extra, f"the loss {short_name(label_of(extra))}"
        self.name = f"{algorithm_name} with {self._extra_name}" if extra else algorithm_name

    def is_built_in(self, method: str) -> bool:
        """Whether no code of a user's takes part in that method of the algorithm, so its compiled twin may serve."""
        owners = (self.algorithm, *type(self.algorithm).__mro__)
        is_ours = all(vars(owner)[method] in _BUILT_IN for owner in owners if method in vars(owner))
        return is_ours and not (method == "loss" and self._extra)

    def __call__(self, batch: Batch, output: Output) -> tuple[Tensor, dict[str, float]]:
        """The whole loss, and the numbers to log."""
        with naming_errors(self._algorithm_name):
            result = self.algorithm.loss(batch, output)
        loss, metrics = _checked_loss(self._algorithm_name, result)
        if self._anchor:
            # KL(anchor || policy). The other way round, giving up a rare bid such as a slam would cost next to nothing.
            chances = batch.extras[ANCHOR].exp() * batch.masks
            divergence = (chances * (batch.extras[ANCHOR] - output.log_policy)).sum(dim=1).mean()
            loss, metrics["anchor_kl"] = loss + self.algorithm.config.anchor * divergence, float(divergence.detach())
        if self._extra is None:
            return loss, metrics
        with naming_errors(self._extra_name):
            terms = self._extra(batch, output)
        if not isinstance(terms, Mapping):
            raise ValueError(f'{self._extra_name} must return a dict such as {{"name": term}}, not {_described(terms)}')
        for name, term in terms.items():
            _check_name(self._extra_name, name, metrics)
            metrics[name] = _finite(f"{self._extra_name}: the term {name!r}", term, must_be_tensor=True)
            loss = loss + term.reshape(())
        return loss, metrics

    def targets(self, games: Trajectories, places: Tensor) -> tuple[Tensor, Tensor, dict[str, Tensor]]:
        """The advantages, returns and extras at some places among the [turns, games], counted flat."""
        subject, shape = f"{self._algorithm_name}: targets", tuple(games.rewards.shape)
        with naming_errors(self._algorithm_name):
            result = self.algorithm.targets(games)
        if not isinstance(result, Sequence) or len(result) not in (2, 3):
            raise ValueError(f"{subject} must return the advantages, the returns and perhaps a dict of extras")
        extras = result[2] if len(result) == 3 else {}
        if not isinstance(extras, Mapping):
            raise ValueError(f"{subject} must return its extras as a dict of tensors, not {_described(extras)}")

        def rows(name: str, value: object, wanted: tuple[int, ...], is_extra: bool = False) -> Tensor:
            if not isinstance(value, Tensor) or (value.shape[:2] if is_extra else value.shape) != wanted:
                raise ValueError(f"{subject} must give {name} the shape {wanted}, not {_described(value)}")
            return value.detach().flatten(0, 1).to(places.device).index_select(0, places)

        advantages, returns = (
            rows("advantages", result[0], shape[:2]).float(),
            rows("returns", result[1], shape).float(),
        )
        if not (advantages.isfinite().all() and returns.isfinite().all()):
            raise FloatingPointError(f"{subject} returned NaN or infinity")
        return advantages, returns, {name: rows(repr(name), extra, shape[:2], True) for name, extra in extras.items()}

    def anchored(self, rollout: Rollout) -> Rollout:
        """With the anchor's log-probabilities among its extras, if there is an anchor."""
        if self._anchor:
            observations = unpacked(rollout.states, rollout.env)[:, : observation_size(rollout.env)].numpy()
            chances = self._anchor.probabilities(observations, rollout.masks.cpu().numpy().view(np.int8))
            rollout.extras[ANCHOR] = torch.from_numpy(np.log(chances + LEAST_CHANCE)).to(rollout.masks.device)
        return rollout

    def exploration(self, progress: float) -> float:
        return scheduled(self.algorithm.config.exploration, self.algorithm.config.final_exploration, progress)

    def behaviour(self, output: Output, masks: Tensor, progress: float) -> Tensor:
        with naming_errors(self._algorithm_name):
            log_policy = self.algorithm.behaviour(output, masks, progress)
        if log_policy is output.log_policy:
            return log_policy
        subject = f"{self._algorithm_name}: behaviour"
        if not isinstance(log_policy, Tensor) or log_policy.shape != masks.shape:
            raise ValueError(f"{subject} must return shape {tuple(masks.shape)}, not {_described(log_policy)}")
        chances = log_policy.float().exp()
        if not chances.isfinite().all():
            raise FloatingPointError(f"{subject} returned NaN or infinity")
        if chances.masked_fill(masks, 0).any() or (chances.sum(dim=1) - 1).abs().max() > 0.01:
            raise ValueError(f"{subject} must return log-probabilities, with probability zero for every illegal action")
        return log_policy.float().clamp(min=ILLEGAL)


def _checked_loss(name: str, result: object) -> tuple[Tensor, dict[str, float]]:
    if not (isinstance(result, Sequence) and len(result) == 2 and isinstance(result[1], Mapping)):
        raise ValueError(f"{name}: loss must return the loss and a dict of metrics, not {_described(result)}")
    loss, reported = result
    _finite(f"{name}: the loss", loss, must_be_tensor=True)
    if not loss.requires_grad:
        raise ValueError(f"{name}: the loss has no gradient; compute it from `output`, and do not detach it")
    for key in reported:
        _check_name(name, key, {})
    return loss.reshape(()), {key: _finite(f"{name}: {key!r}", value) for key, value in reported.items()}


def _check_name(hook: str, name: object, taken: Mapping[str, float]) -> None:
    if not isinstance(name, str) or not name:
        raise ValueError(f"{hook} must name its results with text, not {name!r}")
    if name in taken or name in TRAINER_METRICS or name.startswith("margin_vs_"):
        raise ValueError(f"{hook} returned {name!r}, which is already a metric of the run; choose another name")


def _finite(subject: str, value: object, must_be_tensor: bool = False) -> float:
    if isinstance(value, Tensor) and value.numel() == 1:
        number = float(value.detach())
    elif isinstance(value, numbers.Real | np.ndarray) and not getattr(value, "ndim", 0) and not must_be_tensor:
        number = float(value)
    else:
        raise ValueError(f"{subject} must be a tensor with one number, such as a mean, not {_described(value)}")
    if not math.isfinite(number):
        raise FloatingPointError(f"{subject} is not finite ({number})")
    return number


def _described(value: object) -> str:
    return f"a tensor of shape {tuple(value.shape)}" if isinstance(value, Tensor) else type(value).__name__
