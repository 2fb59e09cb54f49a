"""Checks on a file that is about to be written. They come first, so that no work and no other file is lost."""

import os
import re
from pathlib import Path

_BYTES_TO_RECOGNISE = 1024


def check_writable(path: Path) -> None:
    folder = path.resolve().parent
    if not folder.is_dir():
        raise ValueError(f"cannot write to {path}, because there is no folder {path.parent}. Create it first.")
    if path.exists() and not path.is_file():
        raise ValueError(f"cannot write to {path}, because it is a folder or a device. Give the name of a file.")
    if not os.access(folder, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
        raise ValueError(f"cannot write to {path}, because it or its folder is read-only. Choose another place.")


def check_replaceable(path: Path, kind: str, signature: bytes) -> None:
    """Refuse to write over a file of another kind.

    Args:
        kind: what is being written, in words, such as "a PNG picture".
        signature: a regular expression that matches the start of every such file.
    """
    check_writable(path)
    if path.exists():
        with path.open("rb") as file:
            start = file.read(_BYTES_TO_RECOGNISE)
        if start and not re.match(signature, start):
            raise ValueError(f"{path} exists and is not {kind}, so it was left alone. Choose another name.")
