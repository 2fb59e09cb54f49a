"""The training loop: collect, learn, log and save, until the budget is spent."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from ..parallel.ranks import Ranks
from .budget import Budget
from .checkpointer import Checkpointer
from .logger import Logger
from .method import Method
from .monitor import Monitor
from .saves import Counters
from .signals import StopSignals
from .trainer import Trainer


class MainRank(NamedTuple):
    """What only the main rank has."""

    monitor: Monitor
    logger: Logger
    checkpointer: Checkpointer
    signals: StopSignals


def run_updates(
    trainer: Trainer, method: Method, budget: Budget, counters: Counters, ranks: Ranks, main: MainRank | None
) -> Counters:
    began = time.monotonic() - counters.seconds
    while not counters.finished:
        update, progress = counters.update, budget.progress(counters)
        with _naming_update(update):
            rollouts = trainer.collect(update, progress)
            metrics = trainer.learn(rollouts, update, progress)
            trainer.finish_update(metrics, update, progress)

        # One clock for all, or the ranks would disagree about the schedules and the end.
        seconds = float(ranks.broadcast(repr(time.monotonic() - began).encode()))
        counters = budget.after_update(counters, int(metrics["decisions"]), seconds)

        stop = False
        if main is not None:
            row = _totals(counters) | metrics | main.monitor.measure(counters.update, counters.finished)
            with main.signals.deferred():
                main.logger.log(row, budget.progress(counters))
                main.checkpointer.update(counters)
            stop = method.wants_to_stop(row)
        if ranks.broadcast(b"stop" if stop else b""):
            break
    return counters


def _totals(counters: Counters) -> dict[str, float | None]:
    return {
        "update": counters.update,
        "steps": counters.steps,
        "seconds": round(counters.seconds, 3),
        "total_decisions": counters.total_decisions,
    }


@contextmanager
def _naming_update(update: int) -> Iterator[None]:
    try:
        yield
    except FloatingPointError as error:
        raise FloatingPointError(f"{error} in update {update + 1}; the last save is intact") from error
