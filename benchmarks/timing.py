"""Timing contenders side by side.

Each contender has a fresh process, pinned to its cores. They take turns, round after round, so that a change in the
machine's speed touches all of them. Set-up, compiling and the first chunk of work are not timed.
"""

import multiprocessing
import os
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from typing import NamedTuple

from threadpoolctl import threadpool_limits

from .results import Reading


class Timed(NamedTuple):
    """A chunk of work that kept its own clock, to leave out its set-up."""

    amount: float
    seconds: float


Work = Iterator[float | Timed]
"""Does a chunk of work at each `next`, for ever, and yields how much that was."""

CAN_PIN = hasattr(os, "sched_setaffinity")

_work: Work  # in a contender's process


@dataclass(frozen=True)
class Effort:
    rounds: int
    seconds: float
    """The least time that each contender works in a round."""


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if CAN_PIN else os.cpu_count() or 1


def race(contenders: Mapping[str, Callable[[], Work]], effort: Effort, cores: int = 1) -> list[Reading]:
    """Each contender's work a second, in each round."""
    spawn = multiprocessing.get_context("spawn")
    with ExitStack() as stack:
        processes = [stack.enter_context(ProcessPoolExecutor(1, spawn, _pin, (cores,))) for _ in contenders]
        for process, start in zip(processes, contenders.values(), strict=True):
            process.submit(_warm_up, start).result()
        rounds = [[p.submit(_rate, effort.seconds).result() for p in processes] for _ in range(effort.rounds)]
    return [Reading(label, [rates[index] for rates in rounds]) for index, label in enumerate(contenders)]


def _pin(cores: int) -> None:
    if CAN_PIN:
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-cores:])
    os.environ.update(OMP_NUM_THREADS=str(cores), JAX_PLATFORMS="cpu", PYGAME_HIDE_SUPPORT_PROMPT="1")
    threadpool_limits(cores)


def _warm_up(start: Callable[[], Work]) -> None:
    global _work
    _work = start()
    next(_work)


def _rate(seconds: float) -> float:
    done = elapsed = 0.0
    while elapsed < seconds:
        began, chunk = time.perf_counter(), next(_work)
        amount, took = chunk if isinstance(chunk, Timed) else (chunk, time.perf_counter() - began)
        done, elapsed = done + amount, elapsed + took
    return done / elapsed
