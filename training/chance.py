"""The random numbers of a run, kept apart from the caller's and from those of runs in other threads."""

import random
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
import torch
from torch.overrides import TorchFunctionMode

_DRAWS = ("uniform_", "normal_", "rand", "randn")
_GLOBAL_GENERATOR = threading.RLock()


class drawing_from(TorchFunctionMode):
    """Within the block, this thread's new layers take their weights from `generator`. Layers have no such argument."""

    def __init__(self, generator: torch.Generator) -> None:
        super().__init__()
        self._generator = generator

    def __torch_function__(self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        draws = "generator" in kwargs or func.__name__ in _DRAWS
        return func(*args, **kwargs | ({"generator": self._generator} if draws else {}))


@contextmanager
def as_global(generator: torch.Generator, device: torch.device) -> Iterator[None]:
    """Put `generator` in the place of torch's own, which users' code draws from, as dropout does.

    The process has only one of those, so runs in different threads take turns.
    """
    with _GLOBAL_GENERATOR, ExitStack() as restoring:
        restoring.callback(torch.set_rng_state, torch.get_rng_state())
        torch.set_rng_state(generator.get_state())
        if device.type != "cpu":
            gpu = getattr(torch, device.type)
            restoring.callback(gpu.set_rng_state, gpu.get_rng_state(device), device)
            gpu.set_rng_state(torch.Generator(device).manual_seed(generator.initial_seed()).get_state(), device)
        yield
        generator.set_state(torch.get_rng_state())


@contextmanager
def all_as_global(generator: torch.Generator, device: torch.device) -> Iterator[None]:
    """`as_global`, with NumPy's and Python's own generators seeded from it too."""
    with as_global(generator, device), ExitStack() as restoring:
        restoring.callback(random.setstate, random.getstate())
        restoring.callback(np.random.set_state, np.random.get_state())
        random.seed(generator.initial_seed())
        np.random.seed(random.getrandbits(32))
        yield


class as_global_in_each_call(drawing_from):
    """`as_global` around each of this thread's calls to torch, for code that may be slow or wait for another run."""

    def __torch_function__(self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        with as_global(self._generator, torch.device("cpu")):
            return func(*args, **kwargs or {})
