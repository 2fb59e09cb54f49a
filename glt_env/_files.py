"""Files that are written whole or not at all, and by one writer at a time."""

import errno
import os
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock

# Windows can neither rename a locked file nor sync a folder.
_IS_POSIX = os.name == "posix"
_RETRY_DELAYS = (0.01, 0.05, 0.2, 0.5, 1.0, 3.0)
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
    partial = _hidden_beside(target, f"{secrets.token_hex(4)}.partial")
    try:
        with FileLock(partial) if _IS_POSIX else nullcontext():  # which tells other writers that this one lives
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


@contextmanager
def exclusive(path: str | os.PathLike[str]) -> Iterator[None]:
    """Let one thread or process at a time change the file at `path`. The system frees the lock if its holder dies."""
    lock = _hidden_beside(real_path(path), "lock")
    with FileLock(lock):
        try:
            yield
        finally:
            with suppress(OSError):
                lock.unlink()


def real_path(path: str | os.PathLike[str]) -> Path:
    """The absolute path, with `~` expanded and symbolic links followed."""
    return Path(os.path.realpath(os.path.expanduser(path)))


def _hidden_beside(target: Path, ending: str) -> Path:
    """Only the start of the name is kept: at four bytes a letter, that still leaves room within the limit of 255."""
    return target.with_name(f".{target.name[:56]}.{ending}")


def _replace(partial: Path, target: Path) -> None:
    """Windows refuses while any program has the target open, and virus scanners and indexers often do for a moment."""
    for delay in _RETRY_DELAYS:
        with suppress(PermissionError):
            return os.replace(partial, target)
        time.sleep(delay)
    try:
        os.replace(partial, target)
    except PermissionError as error:
        problem = "Cannot replace this file. Close any program that has it open, and check that you may write to it"
        raise PermissionError(error.errno, problem, str(partial)) from error


def _sync_folder(folder: Path) -> None:
    """A new name survives a power cut only once its folder is synced. Some file systems cannot, which is no fault."""
    try:
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    except OSError as error:
        if error.errno in (errno.EIO, errno.ENOSPC):
            raise


def _remove_abandoned(target: Path) -> None:
    """Machines may not share their locks, so another file's partial must also be a day old."""
    for partial in target.parent.glob(f".*.{'[0-9a-f]' * 8}.partial"):
        with suppress(OSError):  # a lock that is held raises TimeoutError
            is_ours = _IS_POSIX and partial.with_suffix("").stem == _hidden_beside(target, "partial").stem
            if is_ours or time.time() - partial.stat().st_mtime > _ABANDONED_AFTER_SECONDS:
                with FileLock(partial, blocking=False) if _IS_POSIX else nullcontext():
                    partial.unlink()
