"""Trying out a user's network, loss and algorithm before a run begins."""

import copy
import random
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch
from torch import nn

from ..algorithms.algorithm import own_attributes
from ..algorithms.batch import Batch, Rollout
from ..algorithms.state import held_by
from ..config.settings import Config
from ..fingerprints import fingerprint
from ..networks.weights import to_tensors
from ..parallel import hardware
from ..parallel.ranks import Ranks
from ..parallel.workers import WorkerGroup
from ..terminal import warn
from .method import Method
from .trainer import Trainer

TRIAL_GAMES = 8


def try_out(config: Config, method: Method, is_new: bool) -> Method:
    """Make one tiny update that changes nothing, so that a mistake in a user's code leaves no folder behind.

    It also shows whether threads can share that code: they cannot if it draws random numbers, as dropout does, or
    writes to itself, as BatchNorm does.
    """
    config = replace(config, games=TRIAL_GAMES, epochs=1, learning_rate=0.0, adam_rate=0.0, precision="float32")
    config = replace(config, against=None, opponents=None)
    stand_in = replace(method, algorithm=copy.copy(method.algorithm))
    with hardware.using(config.device), WorkerGroup(Ranks(), 1) as workers:
        trainer = Trainer(config, stand_in, {}, workers, is_new)
        model = trainer.model
        held = [part for part in held_by(own_attributes(trainer.algorithm)) if isinstance(part, nn.Module)]
        parts: list[object] = [*nn.ModuleList([model, *held]).modules(), trainer.algorithm, method.loss]
        # They are kept alive, so that no new value takes an old one's id.
        _values = [dict(getattr(part, "__dict__", {})) for part in parts]
        with trainer.chance(trainer.generator("torch 0")):
            before = list(_traces(parts)), fingerprint(trainer.algorithm_state())
            rollouts = trainer.collect(0, 0.0)
            trainer.learner.learn(rollouts, trainer.seeds(0), 0.0)
            left_no_trace = before == (list(_traces(parts)), fingerprint(trainer.algorithm_state()))
            _warn_of_fixed_weights(trainer, rollouts[0])
        model.load_state_dict(to_tensors(trainer.first_weights))  # a factory may hand out the same module again
    has_hooks = any(module._forward_hooks for module in model.modules())  # they are for keeping an output aside
    opted_out = not all(getattr(part, "thread_safe", True) for part in parts)
    parameters = sum(weight.numel() for weight in model.parameters()) if method.network else None
    return replace(method, parameters=parameters, thread_safe=left_no_trace and not (has_hooks or opted_out))


def _warn_of_fixed_weights(trainer: Trainer, rollout: Rollout | None) -> None:
    """Weights that an algorithm was given may be a teacher's, or may be meant to learn."""
    if trainer.fixed_weights and rollout is not None:
        batch = Batch(rollout, torch.arange(len(rollout), device=rollout.actions.device), 0.0)
        loss, _ = trainer.objective(batch, batch.output_of(trainer.model))
        gradients = torch.autograd.grad(loss, list(trainer.fixed_weights.values()), allow_unused=True)
        reached = (
            name for name, gradient in zip(trainer.fixed_weights, gradients, strict=True) if gradient is not None
        )
        for name in dict.fromkeys(name.partition(".")[0] for name in reached):
            warn(
                f"the loss gives the algorithm's {name!r} a gradient, but only what start() makes is trained."
                " Make it there, or call it under torch.no_grad() if it is meant to stay as it is."
            )


def _traces(parts: list[object]) -> Iterator[object]:
    """All that code which is safe to share among threads leaves as it was."""
    yield torch.get_rng_state().numpy().tobytes()
    yield repr(np.random.get_state()), random.getstate()
    for part in parts:
        for name, value in getattr(part, "__dict__", {}).items():
            if name != "training":
                yield name, id(value), len(value) if isinstance(value, list | dict | set) else None
        if isinstance(part, nn.Module):
            yield [buffer.detach().cpu().double().numpy().tobytes() for buffer in part.buffers(recurse=False)]
