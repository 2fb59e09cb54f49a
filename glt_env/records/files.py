"""Saving, adding to and loading files of records."""

import gzip
import json
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from itertools import islice
from typing import BinaryIO

from .._checks import as_integer, whole_number
from .._files import atomic_write, exclusive, real_path
from .reading import Entry, entries, located, unpacked
from .record import GameRecord
from .schema import from_entry, to_json

_counts: dict[tuple[int, ...], int] = {}
"""How many records the file that was last added to holds, by its `_stamp`, so that it is not parsed for each game."""


def save_records(path: str | os.PathLike[str], records: Iterable[GameRecord]) -> None:
    """Write the records as JSON Lines, compressed if the name ends in `.gz`.

    Records are written as they come, and any file at `path` is replaced once all are written. To keep the records that
    a file already holds, use `append_records`.
    """
    with _writing(path, _wants_gzip(path)) as file:
        for record in records:
            file.write(to_json(record).encode() + b"\n")


def append_records(path: str | os.PathLike[str], records: Iterable[GameRecord]) -> int:
    """Add the records to the end of a file of records, or start one, and return how many it now holds.

    The file gains either all of the records or none, and keeps its encoding and compression. Several processes may
    add to it at once. A file that holds anything else is refused before the first record is taken from `records`, so
    `append_records(path, [])` checks a path and changes nothing.
    """
    count = _count_held(path)
    lines = [to_json(record) for record in records]
    if not lines:
        return count
    with exclusive(path):
        count = _count_held(path) + len(lines)  # another writer may have added some since
        old, compressed = b"", _wants_gzip(path)
        if _has_contents(path):
            with unpacked(path) as existing:
                old, compressed = existing.read(), isinstance(existing, gzip.GzipFile)
        encoding = json.detect_encoding(old)
        with _writing(path, compressed) as file:
            file.write(_extended(old.decode(encoding), lines).encode(encoding))
        _counts.clear()
        _counts[_stamp(path)] = count
    return count


def load_records(path: str | os.PathLike[str], limit: int | None = None) -> list[GameRecord]:
    """Read a file of records, and check every move against the rules. An error names the line and the move.

    The file may be JSON Lines, a JSON array or indented records, with any line endings, in UTF-8 or UTF-16, and may be
    compressed with gzip. Whole numbers may be written as `1.0`, and cards in any way that `parse_card` reads.

    Args:
        limit: read only this many from the start, and leave the rest of the file unread.
    """
    most = None if limit is None else whole_number("limit", limit, 0, sys.maxsize)
    return [_played(entry) for entry in islice(entries(path), most)]


def load_record(path: str | os.PathLike[str], index: int = 0) -> GameRecord:
    """Read one record from a file, without playing through the others. `index` counts from 0, and -1 is the last."""
    number = as_integer(index)
    if number is None:
        raise ValueError(f"index must be a whole number, not {index!r}")
    wanted = number if number >= 0 else number + _count(path)
    if 0 <= wanted < sys.maxsize and (entry := next(islice(entries(path), wanted, None), None)):
        return _played(entry)
    count = _count(path)
    if count == 0:
        raise ValueError(f"{path} holds no games")
    raise ValueError(f"the index must be from 0 to {count - 1} for {path}, not {number}")


def _played(entry: Entry) -> GameRecord:
    with located(entry.place):
        return from_entry(entry.fields)


def _count(path: str | os.PathLike[str]) -> int:
    return sum(1 for _ in entries(path))


def _count_held(path: str | os.PathLike[str]) -> int:
    """How many records a file holds, if more can be added to it."""
    target = real_path(path)
    if not target.parent.is_dir():
        raise ValueError(f"cannot write to {path}: there is no folder {target.parent}")
    if target.exists() and not target.is_file():
        raise ValueError(f"cannot write to {path}: it is a folder or a device, not a file")
    if not os.access(target.parent, os.W_OK) or (target.exists() and not os.access(target, os.W_OK)):
        raise ValueError(f"cannot write to {path}: the file or its folder is read-only")
    if not _has_contents(path):
        return 0
    try:
        return _counts.get(_stamp(path)) or _count(path)
    except ValueError as error:
        raise ValueError(
            f"cannot add to {path}, because it holds something other than game records. Choose another file. ({error})"
        ) from None


def _has_contents(path: str | os.PathLike[str]) -> bool:
    return real_path(path).exists() and real_path(path).stat().st_size > 0


def _stamp(path: str | os.PathLike[str]) -> tuple[int, ...]:
    status = real_path(path).stat()
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns


def _extended(text: str, lines: list[str]) -> str:
    """The text with more records after its own, inside the closing bracket if it ends in a JSON array."""
    trimmed = text.rstrip()
    if trimmed.endswith("]"):
        opened = trimmed.removesuffix("]").rstrip()
        comma = "" if opened.endswith("[") else ","
        return f"{opened}{comma}\n" + ",\n".join(lines) + "\n]\n"
    line_end = "\n" if text and not text.endswith("\n") else ""
    return text + line_end + "".join(f"{line}\n" for line in lines)


def _wants_gzip(path: str | os.PathLike[str]) -> bool:
    return os.fspath(path).lower().endswith(".gz")


@contextmanager
def _writing(path: str | os.PathLike[str], compressed: bool) -> Iterator[BinaryIO | BufferedIOBase]:
    with atomic_write(path) as file:
        if compressed:
            # With no name or time in the header, equal records give equal bytes.
            with gzip.GzipFile(filename="", mode="wb", compresslevel=6, fileobj=file, mtime=0) as packed:
                yield packed
        else:
            yield file
