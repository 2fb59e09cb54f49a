"""When to save, and which policies to keep."""

import time
from typing import NamedTuple, Self

import numpy as np

import glt_env

from ..config.files import to_toml
from ..config.settings import Config
from .budget import Budget
from .folder import RunFolder
from .saves import Arrays, Counters
from .signals import StopSignals
from .trainer import Trainer

SECONDS_BETWEEN_SAVES = 15
CHECKPOINTS_IN_A_RUN = 10


class Snapshot(NamedTuple):
    counters: Counters
    state: Arrays
    policy: glt_env.PolicyFile


class Checkpointer:
    """Holds a copy of the last finished update, and saves that however the run ends, even halfway through the next."""

    def __init__(
        self, folder: RunFolder, config: Config, trainer: Trainer, counters: Counters, signals: StopSignals
    ) -> None:
        self._folder, self._config, self._trainer, self._signals = folder, config, trainer, signals
        self._labels, self._budget = folder.labels, Budget(config)
        self._config_text = to_toml(config, self._labels)
        self._counters, self._saved_at = counters, time.monotonic()
        # A kill can come between the last update's save and the mark that the run is finished.
        self._unsaved = self._snapshot(counters) if counters.finished else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        with self._signals.deferred():
            self._save()

    def update(self, counters: Counters) -> None:
        snapshot, keep = self._snapshot(counters), self._period(counters) > self._period(self._counters)
        if keep:
            self._folder.keep(snapshot.policy)
        self._counters, self._unsaved = counters, snapshot
        if keep or counters.finished or time.monotonic() - self._saved_at > SECONDS_BETWEEN_SAVES:
            self._save()

    def _period(self, counters: Counters) -> int:
        """A checkpoint is kept whenever this number rises."""
        if self._config.save_every:
            return counters.steps // self._config.save_every
        return int(self._budget.progress(counters) * CHECKPOINTS_IN_A_RUN)

    def _snapshot(self, counters: Counters) -> Snapshot:
        weights, architecture = self._trainer.policy_weights(), self._trainer.model.architecture
        if not all(np.isfinite(array).all() for array in weights.values()):
            raise FloatingPointError("the weights are not finite")
        labels = {name: label for name, label in self._labels.items() if name != "parameters"}
        policy = glt_env.PolicyFile(weights, self._config.game_options(), architecture, counters.steps, labels=labels)
        return Snapshot(counters, self._trainer.state(), policy)

    def _save(self) -> None:
        snapshot, self._unsaved = self._unsaved, None
        if snapshot is not None:
            self._folder.save(snapshot.counters, snapshot.state, self._config_text, snapshot.policy)
        self._saved_at = time.monotonic()
