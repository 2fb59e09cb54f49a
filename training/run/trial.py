"""Trying out a user's network, loss and algorithm before a run begins."""

import copy
import random
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch
from torch import nn

from ..config.settings import Config
from ..parallel.ranks import Ranks
from ..parallel.workers import WorkerGroup
from .method import Method
from .trainer import Trainer, make_model

TRIAL_GAMES = 8


def try_out(config: Config, method: Method, from_init: bool) -> Method:
    """Make one tiny update that changes nothing, so that a mistake in a user's code leaves no folder behind.

    It also shows whether threads can share that code: they cannot if it draws random numbers, as dropout does, or
    writes to itself, as BatchNorm does.
    """
    config = replace(config, games=TRIAL_GAMES, epochs=1, learning_rate=0.0, adam_rate=0.0, precision="float32")
    config = replace(config, against=None, opponents=None)
    stand_in = replace(method, algorithm=copy.copy(method.algorithm))
    with torch.random.fork_rng(devices=[]), WorkerGroup(Ranks(), 1) as workers:
        model = make_model(config, method, from_init)
        untouched = copy.deepcopy(model.state_dict())  # a factory may hand out the same module again
        trainer = Trainer(config, stand_in, model, {}, workers)
        parts: list[object] = [*model.modules(), trainer.algorithm, method.loss]
        trainer.seed_torch(0)  # as collecting will
        before = list(_traces(parts))
        _alive = [dict(getattr(part, "__dict__", {})) for part in parts]  # so that no new value takes an old one's id
        trainer.learner.learn(trainer.collect(0, 0.0), trainer.seeds(0), 0.0)
        left_no_trace = before == list(_traces(parts))
        trainer.state()
        model.load_state_dict(untouched)
    has_hooks = any(module._forward_hooks for module in model.modules())  # they are for keeping an output aside
    opted_out = not all(getattr(part, "thread_safe", True) for part in parts)
    parameters = sum(weight.numel() for weight in model.parameters()) if method.network else None
    return replace(method, parameters=parameters, thread_safe=left_no_trace and not (has_hooks or opted_out))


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
