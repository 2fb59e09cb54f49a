"""The main rank's part after each update: measure the policy, log a row, save if that is due, and call back."""

import signal
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial

import torch

from ..chance import as_global_in_each_call
from ..interrupts import Interrupts
from .folder import RunFolder
from .method import Row
from .monitor import Monitor
from .reporter import Reporter
from .saves import Counters
from .trainer import Trainer

SECONDS_BETWEEN_SAVES = 15
CHECKPOINTS_IN_A_RUN = 10
X_AXES = ("update", "steps", "seconds")


class Recorder(ExitStack):
    """Holds a copy of the last finished update, and saves that however the run ends, even halfway through the next."""

    def __init__(
        self, folder: RunFolder, interrupts: Interrupts, show: bool, trainer: Trainer, counters: Counters
    ) -> None:
        super().__init__()
        self._folder, self._interrupts, self._trainer, self._config = folder, interrupts, trainer, trainer.config
        self._labels, self._config_text = folder.labels, folder.config_text
        with trainer.chance(trainer.generator("monitor")):
            self._monitor = Monitor(trainer)
        self._counters, self._saved_at = counters, time.monotonic()
        # A kill can come between the last update's save and the mark that the run is finished.
        self._unsaved = self._snapshot(counters, keep=False) if counters.finished else None
        folder.rewind(counters)
        self._tensorboard = None
        if self._config.tensorboard:
            from torch.utils.tensorboard import SummaryWriter

            writer = SummaryWriter(str(folder.path / "tensorboard"), purge_step=counters.steps + 1)
            self._tensorboard = self.enter_context(writer)
        self._reporter = Reporter(self._config, folder.path, counters.steps, self) if show else None
        self.enter_context(interrupts.catching(signal.SIGINT))
        self.callback(self._save)

    def record(self, counters: Counters, metrics: dict[str, float], generator: torch.Generator) -> bool:
        """Returns whether the callback stops the run. It and the yardsticks draw on from the update's generator."""
        totals = {"update": counters.update, "steps": counters.steps, "seconds": round(counters.seconds, 3)}
        with self._trainer.chance(generator):
            readings = self._monitor.measure(counters.update, counters.finished)
        row = {**totals, "total_decisions": counters.total_decisions, **metrics, **readings}
        with self._interrupts.deferred():
            self._log(row, counters.progress(self._config))
            keep = self._period(counters) > self._period(self._counters)
            self._counters, self._unsaved = counters, self._snapshot(counters, keep)
            if keep or counters.finished or time.monotonic() - self._saved_at > SECONDS_BETWEEN_SAVES:
                self._save()
        with as_global_in_each_call(generator):
            return self._trainer.method.wants_to_stop(row)

    def _log(self, row: Row, progress: float) -> None:
        self._folder.log(row)
        if self._reporter:
            self._reporter.update(row, progress)
        for name, value in row.items():
            if self._tensorboard and name not in X_AXES and value is not None:
                self._tensorboard.add_scalar(name, value, row["steps"])

    def _period(self, counters: Counters) -> int:
        """A checkpoint is kept whenever this number rises."""
        if self._config.save_every:
            return counters.steps // self._config.save_every
        return int(counters.progress(self._config) * CHECKPOINTS_IN_A_RUN)

    def _snapshot(self, counters: Counters, keep: bool) -> Callable[[], None]:
        """Returns a function that saves the run as it is now."""
        labels = {name: label for name, label in self._labels.items() if name not in ("parameters", "agents", "rules")}
        labels |= {"greedy": "true"} if self._trainer.algorithm.greedy else {}
        policy, state = self._trainer.policy_file(steps=counters.steps, labels=labels), self._trainer.state()
        if keep:
            self._folder.keep(policy)
        return partial(self._folder.save, counters, state, self._config_text, policy)

    def _save(self) -> None:
        with self._interrupts.deferred():
            save, self._unsaved = self._unsaved, None
            if save is not None:
                save()
            self._saved_at = time.monotonic()
