"""The training loop: collect, learn, log and save, until the budget is spent. Every rank runs it."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace

from ..config.settings import Config
from ..parallel.ranks import Ranks
from .method import Method
from .recorder import Recorder
from .saves import Counters, Save
from .setup import set_up
from .trainer import Trainer


def run_updates(
    config: Config, method: Method, save: Save, ranks: Ranks, record: Callable[[Trainer, Counters], Recorder] | None
) -> Counters:
    """Train on from a save. Only the main rank needs the real one, and only it has a recorder."""
    with ExitStack() as stack:
        trainer, counters = stack.enter_context(set_up(config, method, save, ranks))
        recorder = stack.enter_context(record(trainer, counters)) if record else None
        ranks.gather("ready")
        ranks.set_timeout(config.rank_timeout)

        began = time.monotonic() - counters.seconds
        while not counters.finished:
            update, progress = counters.update, counters.progress(config)
            generator = trainer.generator(f"torch {update}")
            try:
                metrics = trainer.update(update, progress, generator)
            except FloatingPointError as error:
                raise FloatingPointError(f"{error} in update {update + 1}; the last save is intact") from error

            counters = replace(
                counters,
                update=update + 1,
                steps=counters.steps + sum(ranks.gather(trainer.moves)),
                total_decisions=counters.total_decisions + int(metrics["decisions"]),
                seconds=ranks.share(time.monotonic() - began),  # or the ranks would disagree about the schedules
            ).checked_against(config)
            stop = recorder is not None and recorder.record(counters, metrics, generator)
            if ranks.share(stop):
                break
    ranks.gather("saved")
    return counters
