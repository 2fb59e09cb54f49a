"""A run's folder. Every file in it is whole at every moment, and none holds the folder's own path."""

import json
import os
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from itertools import count
from pathlib import Path
from typing import Any

import filelock
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

import glt_env

from .config import Config, require_within_limits
from .config_file import read_settings, to_toml

STATE_VERSION = 1
CONFIG, POLICY, STATE, METRICS, LOCK = (
    "config.toml",
    "policy.safetensors",
    "state.safetensors",
    "metrics.jsonl",
    ".lock",
)
CHECKPOINTS = "checkpoints"
_PARTIAL = ".*.partial"

Arrays = dict[str, NDArray[Any]]


@dataclass
class Position:
    """How far a run has come. Deals and random streams follow from the seed and `update`, so they need no saving."""

    update: int = 0
    steps: int = 0
    seconds: float = 0.0
    finished: bool = False
    ranks: int = 1
    opponent_sha256: str | None = None
    metrics_bytes: int = 0


class RunFolder:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser()

    @property
    def holds_a_run(self) -> bool:
        return (self.path / CONFIG).is_file()

    @classmethod
    def create(cls, config: Config) -> "RunFolder":
        """Make the folder and its config appear together."""
        if config.out is not None:
            folder = cls(config.out)
            if not folder._claim(config):
                raise ValueError(folder._why_taken())
            return folder
        name = f"{config.game}-{config.num_players}p-{time.strftime('%Y%m%d-%H%M%S')}"
        folders = (cls(Path("runs", f"{name}-{copy}" if copy > 1 else name)) for copy in count(1))
        return next(folder for folder in folders if not folder.path.exists() and folder._claim(config))

    def _claim(self, config: Config) -> bool:
        if os.path.lexists(self.path):
            if not self._is_empty():
                return False
            with self.locked():
                if self._is_empty():
                    _write(self.path / CONFIG, to_toml(config))
                    return True
            return False
        draft = self.path.with_name(f".{self.path.name[:100]}.{secrets.token_hex(4)}.partial")
        try:
            draft.mkdir(parents=True)
            _write(draft / CONFIG, to_toml(config))
            draft.rename(self.path)
        except OSError as error:
            shutil.rmtree(draft, ignore_errors=True)
            if self.holds_a_run:  # another trainer was quicker
                return False
            raise OSError(error.errno, error.strerror, str(self.path)) from error
        return True

    def _is_empty(self) -> bool:
        return self.path.is_dir() and all(file.name == LOCK or file.match(_PARTIAL) for file in self.path.iterdir())

    def _why_taken(self) -> str:
        if self.holds_a_run:
            return f"{self.path} holds a run already; continue it with --resume, or choose a new folder"
        return f"{self.path} is not a new or empty folder"

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other trainers out. The system frees the lock however the process ends."""
        lock = filelock.FileLock(self.path / LOCK)
        try:
            lock.acquire(blocking=False)
        except filelock.Timeout:
            raise ValueError(f"another trainer is using {self.path}") from None
        try:
            yield
        finally:
            lock.release()

    def config(self) -> Config:
        if not self.holds_a_run:
            raise ValueError(f"{self.path} is no run folder: it has no {CONFIG}")
        config = Config(**read_settings(self.path / CONFIG))
        if not (config.game and config.threads and (config.steps or config.minutes)) or config.precision == "auto":
            raise ValueError(
                f"no trainer wrote {self.path / CONFIG}; start a run from it with --config and a new folder"
            )
        require_within_limits(config)
        return config

    def saved(self) -> tuple[Position, Arrays]:
        """The last save; or the start and no arrays, if there has been none."""
        file = self.path / STATE
        if not file.exists():
            if (self.path / POLICY).exists():
                raise ValueError(f"{file} is missing, so the run cannot resume; start a new one from it with --init")
            return Position(), {}
        try:
            with safetensors.safe_open(file, "numpy") as state:
                metadata = state.metadata() or {}
                if metadata["format_version"] != str(STATE_VERSION):
                    raise ValueError(f"its format_version is {metadata['format_version']}; it needs a newer glt-env")
            return Position(**json.loads(metadata["position"])), safetensors.numpy.load(file.read_bytes())
        except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
            raise ValueError(f"cannot resume from {file}: it is damaged or unknown ({error})") from None

    def rewind(self, position: Position) -> None:
        """Drop what was written after the last save, since it will be written again."""
        log = self.path / METRICS
        if (log.stat().st_size if log.exists() else 0) < position.metrics_bytes:
            raise ValueError(f"{log} has lost rows since the last save, so resuming would leave a gap")
        with log.open("ab") as file:
            file.truncate(position.metrics_bytes)
        for leftover in self.path.glob(f"**/{_PARTIAL}"):
            leftover.unlink()

    def log(self, row: dict[str, Any]) -> None:
        with _naming(self.path / METRICS) as path, path.open("ab") as file:
            file.write(json.dumps(row).encode() + b"\n")

    def keep(self, policy: glt_env.PolicyFile) -> None:
        (self.path / CHECKPOINTS).mkdir(exist_ok=True)
        policy.save(self.path / CHECKPOINTS / f"step-{policy.steps:012d}.safetensors")

    def save(self, position: Position, arrays: Arrays, policy: glt_env.PolicyFile) -> None:
        """The state is the save. The policy follows it, and `finished` follows the policy."""
        with _naming(self.path / METRICS) as path, path.open("ab") as file:
            os.fsync(file.fileno())
            position.metrics_bytes = file.tell()
        self._save_state(asdict(position) | {"finished": False}, arrays)
        policy.save(self.path / POLICY)
        if position.finished:
            self._save_state(asdict(position), arrays)

    def _save_state(self, position: dict[str, Any], arrays: Arrays) -> None:
        metadata = {"format_version": str(STATE_VERSION), "position": json.dumps(position)}
        _write(self.path / STATE, safetensors.numpy.save(arrays, metadata))


def _write(path: Path, data: bytes) -> None:
    with glt_env.atomic_write(path) as file:
        file.write(data)


@contextmanager
def _naming(path: Path) -> Iterator[Path]:
    """A failed write does not say which file it was."""
    try:
        yield path
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
