"""Progress: a live bar on a terminal, and a plain line now and then anywhere else."""

import math
from pathlib import Path
from typing import Any

from rich import progress as bars

from .config import Config
from .terminal import console, printable

SECONDS_A_LINE = 10


class Silence:
    def begin(self, config: Config, folder: Path, steps: int) -> None: ...

    def update(self, row: dict[str, Any], done: float) -> None: ...

    def end(self) -> None: ...


class Progress(Silence):
    def __init__(self) -> None:
        self._console = console()
        self._bar = bars.Progress(bars.BarColumn(12), bars.TextColumn("{task.description}"), console=self._console)
        self._task = self._bar.add_task("starting; the first start compiles the rules", total=1)
        self._strength, self._last_line = "", -math.inf

    def begin(self, config: Config, folder: Path, steps: int) -> None:
        budget = f"{config.steps:,} steps" if config.steps else f"{config.minutes:g} min"
        start = f"Resuming from step {steps:,}" if steps else "Training"
        print(
            f"{start}: {config.game}, {config.num_players} players, {budget}, threads: {config.threads}, "
            f"{config.precision} on {config.device}\nRun folder: {printable(str(folder))}",
            flush=True,
        )
        if self._console.is_terminal:
            self._bar.start()

    def update(self, row: dict[str, Any], done: float) -> None:
        if row["margin_vs_heuristic"] is not None:
            self._strength = f"{row['margin_vs_heuristic']:+.2f} vs heuristic"
        left = round(row["seconds"] * (1 - done) / done)
        line = (
            f"{done:4.0%} {row['steps'] / 1e6:5.1f}M steps {row['steps'] / row['seconds']:8,.0f}/s "
            f"{left // 60:2}:{left % 60:02} left  {self._strength}"
        )
        if self._console.is_terminal:
            self._bar.update(self._task, completed=done, description=line)
        elif done == 1 or row["seconds"] >= self._last_line + SECONDS_A_LINE:
            self._last_line = row["seconds"]
            print(line, flush=True)

    def end(self) -> None:
        if self._console.is_terminal:
            self._bar.stop()
