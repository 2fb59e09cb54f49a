"""Files that are written whole or not at all."""

import errno
import os
import re
import secrets
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

# Some shared folders and network mounts cannot be synced, and some folders may be written to but not opened.
_CANNOT_SYNC = {errno.EINVAL, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP, errno.EBADF, errno.EACCES, errno.EPERM}
_RETRY_DELAYS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0, 1.0, 2.0)
_PARTIAL_NAME = re.compile(r"\.(?P<stem>.*)\.[0-9a-f]{8}\.partial", re.DOTALL)
_ABANDONED_AFTER_SECONDS = 24 * 3600


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Open a binary file that replaces `path` only if the `with` block ends without an error.

    The data goes to a hidden file beside `path`, whose name ends in `.partial`, and is synced to disk before it is
    renamed. If the process is killed, the next write to the same path removes that file. A leading `~` stands for the
    home folder.
    """
    target = real_path(path)
    if target.exists() and not target.is_file():
        raise ValueError(f"cannot write to {path}: it is a folder or a device, not a file")
    _remove_abandoned(target)
    partial = hidden_beside(target, f"{secrets.token_hex(4)}.partial")
    try:
        with held(partial):
            with open(partial, "wb") as file:
                with suppress(OSError):  # the target may be new, or its file system may have no permissions
                    shutil.copymode(target, partial)
                yield file
                file.flush()
                os.fsync(file.fileno())
            _replace(partial, target)
        _sync_folder(target.parent)
    except OSError as error:
        if error.errno and error.filename in (None, partial, str(partial)):
            raise OSError(error.errno, error.strerror, os.fspath(path)) from error
        raise
    finally:
        with suppress(OSError):
            partial.unlink()


def real_path(path: str | os.PathLike[str]) -> Path:
    """The absolute path, with `~` expanded and symbolic links followed."""
    return Path(os.path.realpath(os.path.expanduser(path)))


def hidden_beside(target: Path, ending: str) -> Path:
    return target.with_name(f".{_stem(target)}.{ending}")


def _stem(target: Path) -> str:
    """The start of the file's name: at four bytes a letter, it still leaves room within the limit of 255."""
    return target.name[:56]


def _replace(partial: Path, target: Path) -> None:
    """Windows refuses while any program has the target open, and virus scanners and indexers often do for a moment."""
    for delay in _RETRY_DELAYS:
        with suppress(PermissionError):
            os.replace(partial, target)
            return
        time.sleep(delay)
    try:
        os.replace(partial, target)
    except PermissionError as error:
        problem = "Cannot replace this file. Close any program that has it open, and check that you may write to it"
        raise PermissionError(error.errno, problem, str(partial)) from error


def _sync_folder(folder: Path) -> None:
    """A new name survives a power cut only once its folder is synced. Windows has no such call."""
    if os.name != "posix":
        return
    try:
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    except OSError as error:
        if error.errno not in _CANNOT_SYNC:
            raise


def _remove_abandoned(target: Path) -> None:
    """Delete the partial files that killed processes left in the target's folder.

    A free lock shows that a writer has died, but not every file system has locks or shares them between machines. So
    it is trusted alone only for the file that is about to be replaced. Other files must also be a day old.
    """
    with suppress(OSError):
        for name in os.listdir(target.parent):
            if found := _PARTIAL_NAME.fullmatch(name):
                partial = target.with_name(name)
                with suppress(OSError), is_unheld(partial) as unheld:
                    is_old = time.time() - partial.stat().st_mtime > _ABANDONED_AFTER_SECONDS
                    if (is_old and unheld is not False) or (unheld and found["stem"] == _stem(target)):
                        partial.unlink()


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
