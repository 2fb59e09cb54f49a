"""Where each row of metrics goes: metrics.jsonl, TensorBoard and the terminal."""

from typing import TYPE_CHECKING, Self

from ..config.settings import Config
from .folder import RunFolder
from .method import Row
from .reporter import Reporter
from .saves import Counters

if TYPE_CHECKING:
    from torch.utils.tensorboard import SummaryWriter

X_AXES = ("update", "steps", "seconds")


class Logger:
    def __init__(self, folder: RunFolder, config: Config, counters: Counters, show: bool) -> None:
        self._folder = folder
        folder.rewind(counters)
        self._tensorboard: SummaryWriter | None = None
        if config.tensorboard:
            from torch.utils import tensorboard

            self._tensorboard = tensorboard.SummaryWriter(
                str(folder.path / "tensorboard"), purge_step=counters.steps + 1
            )
        self._reporter = Reporter(config, folder.path, counters.steps) if show else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._reporter:
            self._reporter.close()
        if self._tensorboard:
            self._tensorboard.close()

    def log(self, row: Row, progress: float) -> None:
        self._folder.log(row)
        if self._reporter:
            self._reporter.update(row, progress)
        if self._tensorboard:
            for name, value in row.items():
                if name not in X_AXES and value is not None:
                    self._tensorboard.add_scalar(name, value, row["steps"])
