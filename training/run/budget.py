"""How much of its steps or minutes a run has spent."""

import math
from dataclasses import replace

from ..config.games import steps_per_update
from ..config.settings import Config
from .saves import Counters


class Budget:
    def __init__(self, config: Config) -> None:
        self._config, self._steps_per_update = config, steps_per_update(config)

    def progress(self, counters: Counters) -> float:
        """From 0 to 1."""
        if self._config.steps:
            return min(counters.update / math.ceil(self._config.steps / self._steps_per_update), 1.0)
        return min(counters.seconds / (60 * (self._config.minutes or 0)), 1.0)

    def after_update(self, counters: Counters, decisions: int, seconds: float) -> Counters:
        counters = replace(
            counters,
            update=counters.update + 1,
            steps=counters.steps + self._steps_per_update,
            total_decisions=counters.total_decisions + decisions,
            seconds=seconds,
        )
        return replace(counters, finished=self.progress(counters) == 1)
