"""Reading a run's folder."""

import json
import os
from pathlib import Path
from typing import Any

from ..config.files import ConfigFile, decoded, read_config_file
from ..config.settings import Config
from .saves import Save, read_save

CONFIG = "config.toml"
POLICY = "policy.safetensors"
STATE = "state.safetensors"
METRICS = "metrics.jsonl"
CHECKPOINTS = "checkpoints"


class Run:
    """A run folder, for reading. It can be read while a trainer writes it, and can be passed wherever a path can."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.path = Path(folder).expanduser()

    def __fspath__(self) -> str:
        return os.fspath(self.path)

    def __repr__(self) -> str:
        return f"Run({str(self.path)!r})"

    @property
    def exists(self) -> bool:
        """Whether a run has been started in the folder."""
        return (self.path / CONFIG).is_file()

    @property
    def config(self) -> Config:
        """The run's settings, with every default filled in."""
        return self._config_file().of_run()

    @property
    def labels(self) -> dict[str, str]:
        """The names of its network, its algorithm and any extra loss. A folder of version 1 has none."""
        return dict(self._config_file().labels)

    @property
    def steps(self) -> int:
        """The steps that it had made at its last save."""
        return self._last_save().counters.steps

    @property
    def finished(self) -> bool:
        """Whether it has spent its budget."""
        return self._last_save().counters.finished

    def metrics(self) -> list[dict[str, Any]]:
        """The rows of its log, one for each update. `pandas.DataFrame` takes the list as it is."""
        return self._rows()

    def checkpoints(self) -> list[Path]:
        """The policy files that it kept, oldest first."""
        return sorted((self.path / CHECKPOINTS).glob("step-*.safetensors"))

    def _config_file(self) -> ConfigFile:
        if not self.exists:
            raise ValueError(f"{self.path} is not a run folder: it has no {CONFIG}")
        return read_config_file(self.path / CONFIG)

    def _last_save(self) -> Save:
        return read_save(self.path / STATE) if (self.path / STATE).exists() else Save()

    def _rows(self, most: int | None = None) -> list[dict[str, Any]]:
        """The log's first rows, whatever encoding and line endings an editor has given it."""
        log = self.path / METRICS
        try:
            lines = decoded(log.read_bytes() if log.exists() else b"").splitlines()
        except ValueError as error:
            raise ValueError(f"in {log}: {error}") from None
        rows: list[dict[str, Any]] = []
        for number, line in enumerate(lines, 1):
            if len(rows) == most:
                break
            try:
                row = json.loads(line)
            except (ValueError, RecursionError):
                row = None
            if isinstance(row, dict):
                rows.append(row)
            elif line.strip() and number < len(lines):  # a trainer may be halfway through the last line
                raise ValueError(f"{log}, line {number}: this is not a JSON object. Restore the line.")
        return rows
