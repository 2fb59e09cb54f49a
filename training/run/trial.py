"""Trying out a user's network, loss and algorithm before a run begins."""

import random
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch
from torch import nn

from glt_env.engine.digest import digest

from ..algorithms.algorithm import own_attributes
from ..algorithms.batch import Batch
from ..algorithms.lifetime import fresh_copy
from ..algorithms.state import held_by
from ..config.settings import Config
from ..networks.weights import Arrays, to_tensors
from ..parallel import hardware
from ..parallel.ranks import Ranks
from ..parallel.workers import WorkerGroup
from .method import Method
from .trainer import Trainer

TRIAL_GAMES = 8


def try_out(config: Config, method: Method, is_new: bool) -> Method:
    """Make a few tiny updates with copies of the code, so that a mistake in it leaves no folder behind."""
    config = replace(config, games=TRIAL_GAMES, epochs=2, precision="float32", against=None, opponents=None)
    with hardware.using(config.device), WorkerGroup(Ranks(), 1) as workers:
        first, second = (replace(method, algorithm=fresh_copy(method.algorithm_as_given)) for _ in range(2))
        trainer = Trainer(config, first, {}, workers, is_new)
        thread_safe = _can_be_shared(trainer)
        save = _after_update(trainer, 0)
        straight = _after_update(trainer, 1)
        resumed = Trainer(config, second, {}, workers, is_new=False)
        resumed.load_state(save)
        if digest(_after_update(resumed, 1)) != digest(straight):
            raise ValueError("a resume would not be exact. Keep all state in the algorithm's attributes.")
        trainer.model.load_state_dict(to_tensors(trainer.first_weights))  # a factory may hand out one module again
    parameters = sum(weight.numel() for weight in trainer.model.parameters()) if method.network else None
    return replace(method, parameters=parameters, thread_safe=thread_safe)


def _after_update(trainer: Trainer, update: int) -> Arrays:
    trainer.update(update, 0.0, trainer.generator(f"torch {update}"))
    return trainer.state()


def _can_be_shared(trainer: Trainer) -> bool:
    """Threads cannot share code that draws random numbers, as dropout does, or writes to itself, as BatchNorm does."""
    held = [part for part in held_by(own_attributes(trainer.algorithm)) if isinstance(part, nn.Module)]
    parts: list[object] = [*nn.ModuleList([trainer.model, *held]).modules(), trainer.algorithm, trainer.method.loss]
    _values = [dict(getattr(part, "__dict__", {})) for part in parts]  # so that no new value takes an old one's id
    with trainer.chance(trainer.generator("torch 0")):
        before = list(_traces(parts)), digest(trainer.algorithm_state())
        if (rollout := trainer.collect(0, 0.0)[0]) is not None:
            batch = Batch(rollout, torch.arange(len(rollout), device=rollout.actions.device), 0.0)
            trainer.objective(batch, batch.output_of(trainer.model.train()))
        left_no_trace = before == (list(_traces(parts)), digest(trainer.algorithm_state()))
    has_hooks = any(module._forward_hooks for module in trainer.model.modules())  # they keep an output aside
    return left_no_trace and not has_hooks and all(getattr(part, "thread_safe", True) for part in parts)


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
