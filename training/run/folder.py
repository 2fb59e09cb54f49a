"""Writing a run's folder. Every file in it is whole at every moment, and none holds the folder's own path."""

import json
import os
import secrets
import shutil
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO, Self

import glt_env

from ..config.files import ConfigFile, Labels, to_toml
from ..config.games import steps_per_update
from ..config.settings import OWN_NETWORK, Config
from ..outputs import new_folders, write
from ..terminal import warn
from . import saves
from .method import BRANCH_OFF, Row
from .reading import CHECKPOINTS, CONFIG, METRICS, POLICY, STATE, Run
from .saves import Arrays, Counters, Save

LOCK, _PARTIAL = ".lock", ".*.partial"
SECONDS_FOR_A_DRAFT = 3600
FREE_TO_EDIT = ("out", "save_every", "tensorboard", "rank_timeout", "eval_against", "init")
"""The settings that the weights to come do not depend on, once there is a save."""
EDITED_AT_A_COST = ("threads", "precision", "device")
"""Settings that may have to follow a run to another machine, though the resume is then not exact."""


class RunFolder(Run):
    @classmethod
    def create(cls, config: Config, labels: Labels) -> Self:
        """Make the folder and its config appear together."""
        text = to_toml(config, labels)
        if config.out is not None:
            folder = cls(config.out)
            if folder._claim(text):
                return folder
            if folder.exists:
                raise ValueError(
                    f"{folder.path} holds a run already; continue it with --resume, or choose a new folder"
                )
            raise ValueError(f"{folder.path} is not a new or empty folder; choose one that is")
        folders = map(cls, new_folders(f"{config.game}-{config.num_players}p"))
        return next(folder for folder in folders if folder._claim(text))

    @property
    def config_text(self) -> bytes:
        """The config as the trainer writes it, however an editor has saved it since."""
        return to_toml(self.config, self.labels)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other trainers out with the system's own lock, which it frees however the process ends.

        A file system without locks gets a warning. A marker file, which is what libraries fall back on, would outlive a
        kill, and then keep a requeued job from ever resuming.
        """
        with open(self.path / LOCK, "ab") as file:
            try:
                _lock(file)
            except (BlockingIOError, PermissionError):
                raise ValueError(f"another trainer is using {self.path}; stop it, or choose another folder") from None
            except OSError:
                warn(f"{self.path} is on a file system without locks, so make sure that no other trainer is using it")
            yield

    def resumable_config(self) -> Config:
        config = self.config
        if not (config.game and config.threads and (config.steps or config.minutes)) or config.precision == "auto":
            raise ValueError(
                f"{self.path / CONFIG} was not written by the trainer; start a new run from it with --config"
            )
        return config

    @property
    def code(self) -> Mapping[str, str] | None:
        return self._last_save().counters.code

    def branch(self, config: Config, labels: Labels) -> Self:
        """A copy in the folder `config.out`, which knows nothing of the code and the opponents so far."""
        save = self.checked_save(is_for_a_branch=True)
        copy = self.create(config, labels)
        if save.arrays:
            write(copy.path / METRICS, b"".join(map(_line, self._rows(most=save.counters.update))))
            counters = replace(save.counters, code=None, opponent_sha256=None)
            write(copy.path / STATE, saves.to_bytes(counters, save.arrays, copy.config_text))
        return copy

    def checked_save(self, is_for_a_branch: bool = False) -> Save:
        """The last save, once it is known to belong to the folder's config and its log."""
        save, config = self._last_save(), self.config
        if not save.arrays:
            if (self.path / POLICY).exists():
                raise ValueError(
                    f"{self.path / STATE} is missing, so the run cannot resume; start a new one from it with --init"
                )
            return save
        if save.config is not None:
            # An opponent that is a file may have moved. Its checksum is compared once it has been read.
            may_move = is_for_a_branch or save.counters.opponent_sha256
            self._require_unedited(config, save.config, (*FREE_TO_EDIT, "against") if may_move else FREE_TO_EDIT)
        elif save.counters.steps != save.counters.update * steps_per_update(config):
            raise ValueError(f"{self.path / CONFIG} has been edited since the last save; restore it to resume the run")
        rows = self._rows(most=save.counters.update)
        if [row.get("update") for row in rows] != list(range(1, save.counters.update + 1)):
            raise ValueError(
                f"{self.path / METRICS} has lost rows since the last save, or has them out of order; restore it, or "
                "start a new run from this one with --init"
            )
        if save.config is None:  # version 1 gave a user's network one worker
            decisions = sum(row.get("decisions", 0) for row in rows)
            counters = replace(save.counters, total_decisions=decisions, one_worker=config.network == OWN_NETWORK)
            return save._replace(counters=counters)
        return save

    def rewind(self, counters: Counters) -> None:
        """Drop what was written after the last save, since it will be written again."""
        write(self.path / METRICS, b"".join(map(_line, self._rows(most=counters.update))))
        for leftover in self.path.glob(f"**/{_PARTIAL}"):
            leftover.unlink()

    def log(self, row: Row) -> None:
        with self._appending() as file:
            file.write(_line(row))

    def keep(self, policy: "glt_env.PolicyFile") -> None:
        (self.path / CHECKPOINTS).mkdir(exist_ok=True)
        policy.save(self.path / CHECKPOINTS / f"step-{policy.steps:012d}.safetensors")

    def save(self, counters: Counters, arrays: Arrays, config_text: bytes, policy: "glt_env.PolicyFile") -> None:
        """Write the log, the state and the policy in that order, so that a kill between them can be resumed from.

        Only then is the run marked as finished, since nothing writes to a finished run.
        """
        with self._appending() as file:
            os.fsync(file.fileno())
        write(self.path / STATE, saves.to_bytes(replace(counters, finished=False), arrays, config_text))
        policy.save(self.path / POLICY)
        if counters.finished:
            write(self.path / STATE, saves.to_bytes(counters, arrays, config_text))

    @contextmanager
    def _appending(self) -> Iterator[BinaryIO]:
        try:
            with (self.path / METRICS).open("ab") as file:
                yield file
        except OSError as error:  # a failed write does not say which file it was
            raise OSError(error.errno, error.strerror, str(self.path / METRICS)) from error

    def _require_unedited(self, config: Config, saved: ConfigFile, free: tuple[str, ...]) -> None:
        before, now = vars(saved.of_run()) | {"labels": saved.labels}, vars(config) | {"labels": self.labels}
        for name in before:
            if name in free or repr(before[name]) == repr(now[name]):
                continue
            change = f"{name} is {now[name]!r} in {self.path / CONFIG}, but the run was trained with {before[name]!r}"
            if name not in EDITED_AT_A_COST or None in (before[name], now[name]):
                advice = BRANCH_OFF if name == "against" else "Or start a new run from this one with --init."
                raise ValueError(f"{change}. Restore it. {advice}")
            warn(f"{change}, so this resume may not be exact")

    def _claim(self, config_text: bytes) -> bool:
        if os.path.lexists(self.path):
            if not self._is_empty():
                return False
            with self.locked():
                if not self._is_empty():  # another trainer was quicker
                    return False
                write(self.path / CONFIG, config_text)
                return True
        draft = self.path.with_name(f".{self.path.name[:100]}.{secrets.token_hex(4)}.partial")
        try:
            draft.mkdir(parents=True)
            write(draft / CONFIG, config_text)
            draft.rename(self.path)
        except OSError as error:
            if self.exists:  # another trainer was quicker
                return False
            raise OSError(error.errno, error.strerror, str(self.path)) from error
        finally:
            shutil.rmtree(draft, ignore_errors=True)
        _remove_old_drafts(self.path.parent)
        return True

    def _is_empty(self) -> bool:
        return self.path.is_dir() and all(file.name == LOCK or file.match(_PARTIAL) for file in self.path.iterdir())


def _lock(file: BinaryIO) -> None:
    if sys.platform == "win32":
        import msvcrt

        msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
    else:
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _remove_old_drafts(parent: Path) -> None:
    """A trainer that was killed while it made its folder leaves a draft. A live one keeps its own for a moment only."""
    for draft in parent.glob(f".*.{'[0-9a-f]' * 8}.partial"):
        with suppress(OSError):
            is_ours = all(file.name == CONFIG or file.match(_PARTIAL) for file in draft.iterdir())
            if is_ours and time.time() - draft.stat().st_mtime > SECONDS_FOR_A_DRAFT:
                shutil.rmtree(draft)


def _line(row: Row) -> bytes:
    return json.dumps(row).encode() + b"\n"
