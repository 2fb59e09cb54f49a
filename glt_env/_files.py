"""Files that are written whole or not at all. Nothing here takes a lock, which many network file systems lack."""

import errno
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Open a binary file that replaces `path` only if the `with` block ends without an error.

    The data goes to a hidden file of its own beside `path`, whose name ends in `.partial`, and is synced to disk before
    it is renamed. Only a process that is killed leaves that file behind. A leading `~` stands for the home folder.
    """
    target = real_path(path)
    if target.exists() and not target.is_file():
        raise ValueError(f"cannot write to {path}: it is a folder or a device, not a file")
    # Only the start of the name is kept: at four bytes a letter, that still leaves room within the limit of 255.
    partial = target.with_name(f".{target.name[:56]}.{secrets.token_hex(4)}.partial")
    try:
        with open(partial, "xb") as file:
            with suppress(OSError):  # the target may be new, or its file system may have no permissions
                shutil.copymode(target, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(partial, target)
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
