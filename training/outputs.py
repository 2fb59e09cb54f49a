"""Writing files. The checks come before the work, so that neither it nor another file is lost."""

import os
import re
import time
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import glt_env

_BYTES_TO_RECOGNISE = 1024


def write(path: Path, data: bytes) -> None:
    with glt_env.atomic_write(path) as file:
        file.write(data)


def new_folders(prefix: str) -> Iterator[Path]:
    """Names under runs/ that are not taken, made from the time."""
    name = f"{prefix}-{time.strftime('%Y%m%d-%H%M%S')}"
    folders = (Path("runs", f"{name}-{copy}" if copy > 1 else name) for copy in count(1))
    return (folder for folder in folders if not folder.exists())


def check_replaceable(path: Path, kind: str, signature: bytes) -> None:
    """Refuse to write over a file of another kind, or where that would fail.

    Args:
        kind: what is being written, in words, such as "a PNG picture".
        signature: a regular expression that matches the start of every such file.
    """
    folder = path.resolve().parent
    if not folder.is_dir():
        raise ValueError(f"cannot write to {path}, because there is no folder {path.parent}. Create it first.")
    if path.exists() and not path.is_file():
        raise ValueError(f"cannot write to {path}, because it is a folder or a device. Give the name of a file.")
    if not os.access(folder, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
        raise ValueError(f"cannot write to {path}, because it or its folder is read-only. Choose another place.")
    if path.exists():
        with path.open("rb") as file:
            start = file.read(_BYTES_TO_RECOGNISE)
        if start and not re.match(signature, start):
            raise ValueError(f"{path} exists and is not {kind}, so it was left alone. Choose another name.")
