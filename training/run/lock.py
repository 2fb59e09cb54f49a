"""One trainer at a time in a folder."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from ..terminal import warn

LOCK = ".lock"


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Hold the system's own lock, which it frees however the process ends.

    A file system without locks gets a warning. A marker file, which is what libraries fall back on, would outlive a
    kill, and then keep a requeued job from ever resuming.
    """
    with open(folder / LOCK, "ab") as file:
        try:
            _lock(file)
        except (BlockingIOError, PermissionError):
            raise ValueError(f"another trainer is using {folder}; stop it, or choose another folder") from None
        except OSError:
            warn(f"{folder} is on a file system without locks, so make sure that no other trainer is using it")
        yield


def _lock(file: BinaryIO) -> None:
    if sys.platform == "win32":
        import msvcrt

        msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
    else:
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
