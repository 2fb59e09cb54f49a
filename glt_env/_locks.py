"""Locks on files, which the operating system releases when their holder dies."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

if sys.platform != "win32":
    import fcntl

_MARKER_TIMEOUT_SECONDS = 60


@contextmanager
def held(path: Path) -> Iterator[bool]:
    """Create the file if need be, wait for its lock, and hold it. Yields False where there are no such locks."""
    if sys.platform == "win32":
        yield False
        return
    while True:
        with open(path, "ab") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX)
            except OSError:
                break
            # The previous holder may have deleted the file, and a lock on a deleted file keeps nobody out.
            if _is_at(file.fileno(), path):
                yield True
                return
    yield False


@contextmanager
def is_unheld(path: Path) -> Iterator[bool | None]:
    """Yield whether the file's lock was free, or None where there are no such locks. A free lock is held meanwhile."""
    if sys.platform == "win32":
        yield None
        return
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    with ExitStack() as stack:
        stack.callback(os.close, descriptor)
        unheld: bool | None = True
        try:
            fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            unheld = False
        except OSError:
            unheld = None
        yield unheld


@contextmanager
def exclusive(path: Path) -> Iterator[None]:
    """Let one thread or process at a time into the block, by a lock file at `path` that is deleted afterwards."""
    with held(path) as is_locked:
        try:
            with ExitStack() if is_locked else _portable_lock(path.with_name(f"{path.name}ed")):
                yield
        finally:
            with suppress(OSError):
                path.unlink()


@contextmanager
def _portable_lock(path: Path) -> Iterator[None]:
    """Windows' own lock there. Elsewhere a marker file, which is all that is left, and which outlives a kill."""
    import filelock

    lock = filelock.FileLock(path) if sys.platform == "win32" else filelock.SoftFileLock(path)
    try:
        lock.acquire(timeout=_MARKER_TIMEOUT_SECONDS)
    except filelock.Timeout:
        raise TimeoutError(f"another program holds the lock {path}. If none is running, delete that file.") from None
    try:
        yield
    finally:
        lock.release()


def _is_at(descriptor: int, path: Path) -> bool:
    try:
        return os.path.samestat(os.fstat(descriptor), path.stat())
    except FileNotFoundError:
        return False
