"""Progress: a live bar on a terminal, and a plain line now and then anywhere else."""

import math
from contextlib import ExitStack
from pathlib import Path

from rich import progress as bars

from glt_env.results.tables import figure

from ..config.settings import Config
from ..terminal import console, printable, say
from .method import Row

SECONDS_A_LINE = 10


class Reporter:
    def __init__(self, config: Config, folder: Path, steps: int, stack: ExitStack) -> None:
        budget = f"{config.steps:,} steps" if config.steps else f"{config.minutes:g} min"
        start = f"Resuming from step {steps:,}" if steps else "Training"
        say(
            f"{start}: {config.game}, {config.num_players} players, {budget}, threads: {config.threads}, "
            f"{config.precision} on {config.device}\nRun folder: {folder}"
        )
        self._readings: dict[str, str] = {}
        self._last_line = -math.inf
        self._bar: bars.Progress | None = None
        if console().is_terminal:
            columns = bars.BarColumn(8), bars.TextColumn("{task.description}", markup=False)
            self._bar = stack.enter_context(bars.Progress(*columns, console=console()))
            self._task = self._bar.add_task("starting", total=1)

    def update(self, row: Row, progress: float) -> None:
        for name, value in row.items():
            if value is not None and name.startswith("margin_vs_"):
                self._readings[name] = f"{figure(value, 2, '+')} vs {name.removeprefix('margin_vs_')}"
            elif value is not None and name == "agreement":
                self._readings[name] = f"agreement {value:.1%}"
            elif value is not None and name == "nash_conv":
                self._readings[name] = f"NashConv {figure(value, 3)}"
        seconds = max(row["seconds"], 0.001)
        minutes_left, seconds_left = divmod(round(seconds * (1 - progress) / progress), 60)
        line = (
            f"{progress:4.0%} {row['steps'] / 1e6:4.1f}M steps {row['steps'] / seconds / 1000:3,.0f}k/s "
            f"{minutes_left:2}:{seconds_left:02} left  {', '.join(self._readings.values())}"
        )
        if self._bar:
            self._bar.update(self._task, completed=progress, description=printable(line))
        elif progress == 1 or seconds >= self._last_line + SECONDS_A_LINE:
            self._last_line = seconds
            say(line)
