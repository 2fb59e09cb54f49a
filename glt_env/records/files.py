"""Saving, adding to and loading files of records."""

import errno
import gzip
import io
import os
import re
import sys
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from .._checks import as_integer, one_of, whole_number
from .._files import atomic_write, real_path
from .formats.iss import read_iss
from .formats.lin import read_lin
from .formats.pbn import read_pbn
from .formats.pbn_writing import write_pbn
from .formats.tables import usable
from .reading import DAMAGE, Entry, as_text, entries, every_entry, lines_of, located, passages
from .record import GameRecord
from .schema import from_entry, to_json

_READERS = {".pbn": read_pbn, ".lin": read_lin, ".sgf": read_iss}
_MOVES_KEY = re.compile(r'"moves"\s*:')
_counted: dict[Path, tuple[int, bytes, int]] = {}
"""For each file that was added to: a length, the bytes just before it, and the records up to there."""


def save_records(path: str | os.PathLike[str], records: Iterable[GameRecord]) -> None:
    """Write the records as JSON Lines or, if the name ends in `.pbn`, as PBN. A further `.gz` compresses the file.

    Records are written as they come, and any file at `path` is replaced once all are written. To keep the records that
    a file already holds, use `append_records`.
    """
    if _suffix(path) in _READERS.keys() - {".pbn"}:
        raise ValueError(f"cannot write {path}: {_suffix(path)} files are only read. Use .jsonl or, for bridge, .pbn.")
    parts = write_pbn(records) if _suffix(path) == ".pbn" else (f"{to_json(record)}\n" for record in records)
    with _writing(path, _wants_gzip(path)) as file:
        for part in parts:
            file.write(part.encode())


def append_records(path: str | os.PathLike[str], records: Iterable[GameRecord]) -> int:
    """Add the records to the end of a file of records, or start one, and return how many it now holds.

    The records are added in one write, so several processes may add to a file at once. The file keeps its encoding and
    compression. One that holds anything else is refused before the first record is taken from `records`, so
    `append_records(path, [])` checks a path and changes nothing.
    """
    target = real_path(path)
    compressed, encoding, is_array = _form_to_add_in(path)
    lines = [to_json(record) for record in records]
    if lines and not is_array and encoding.startswith("utf-8"):
        start, end = _add_to_end(target, "".join(f"{line}\n" for line in lines).encode(), compressed)
        with suppress(*DAMAGE):
            return _count_to(target, end)
        os.truncate(target, start)  # nothing can be read after a torn part of a gzip file, so it is written anew
    if lines:
        with _writing(path, compressed) as file:
            file.write(_extended("".join(lines_of(path)), lines).encode(encoding))
    with suppress(*DAMAGE):
        return _count_to(target, target.stat().st_size) if target.exists() else 0
    return _count(path)


def load_records(path: str | os.PathLike[str], limit: int | None = None, *, transfer: bool = False) -> list[GameRecord]:
    """Read a file of records, and check every move against the rules. An error names the line and the move.

    The file may be JSON Lines, a JSON array or indented records, with any line endings, in UTF-8 or UTF-16, and may be
    compressed with gzip. Whole numbers may be written as `1.0`, and moves in any way that `step` takes.

    A name that ends in `.pbn`, `.lin` or `.sgf`, before any `.gz`, is read as PBN, as LIN or as the International Skat
    Server's format. Each table is then a record of one hand. One warning tells of those that cannot be.

    Args:
        limit: read only this many from the start, and leave the rest of the file unread.
        transfer: score the moves by the rules that are registered now. Otherwise a record of other rules is refused.
    """
    most = None if limit is None else whole_number("limit", limit, 0, sys.maxsize)
    with closing(each_record(path, transfer)) as records:
        return list(islice(records, most))


def each_record(path: str | os.PathLike[str], transfer: bool = False) -> Generator[GameRecord, None, None]:
    if read := _READERS.get(_suffix(path)):
        yield from usable(path, read(lines_of(path)))
    else:
        yield from (_played(entry, transfer) for entry in entries(path))


def load_record(path: str | os.PathLike[str], index: int = 0, *, transfer: bool = False) -> GameRecord:
    """Read one record from a file, without playing through the others. `index` counts from 0, and -1 is the last."""
    number = as_integer(index)
    if number is None:
        raise ValueError(f"index must be a whole number, not {index!r}")
    if _suffix(path) in _READERS:  # only playing a table shows whether it counts
        records = load_records(path, min(number + 1, sys.maxsize) if number >= 0 else None)
        if -len(records) <= number < len(records):
            return records[number]
        count = len(records)
    else:
        wanted = number if number >= 0 else number + _count(path)
        if 0 <= wanted < sys.maxsize and (entry := next(islice(entries(path), wanted, None), None)):
            return _played(entry, transfer)
        count = _count(path)
    if count == 0:
        raise ValueError(f"{path} holds no games")
    raise ValueError(f"the index must be from 0 to {count - 1} for {path}, not {number}")


def _played(entry: Entry, transfer: bool) -> GameRecord:
    with located(entry.place):
        return from_entry(entry.fields, one_of("transfer", transfer, (False, True)))


def _count(path: str | os.PathLike[str]) -> int:
    return sum(1 for _ in entries(path))


def _form_to_add_in(path: str | os.PathLike[str]) -> tuple[bool, str, bool]:
    """Whether the file is compressed, its encoding, and whether it is an array, if records can be added to it."""
    target = real_path(path)
    if _suffix(path) in _READERS:
        raise ValueError(f"games are added only to JSON Lines, so name a .jsonl file in place of {path}")
    if not target.parent.is_dir():
        raise ValueError(f"cannot write to {path}: there is no folder {target.parent}")
    if target.exists() and not target.is_file():
        raise ValueError(f"cannot write to {path}: it is a folder or a device, not a file")
    if not os.access(target if target.exists() else target.parent, os.W_OK):
        raise ValueError(f"cannot write to {path}: the file or its folder is read-only")
    if not target.exists() or not target.stat().st_size:
        return _wants_gzip(path), "utf-8", False
    try:
        next(every_entry(path), None)
    except ValueError as error:
        raise ValueError(
            f"cannot add to {path}, because it holds something other than game records. Choose another file. ({error})"
        ) from None
    with open(target, "rb") as file, as_text(file) as text:
        return isinstance(text.buffer, gzip.GzipFile), text.encoding, text.read(99).lstrip().startswith("[")


def _add_to_end(target: Path, data: bytes, compressed: bool) -> tuple[int, int]:
    """Where the data starts and ends. The system puts one write after whatever other writers have added."""
    with open(target, "a+b", buffering=0) as file:
        file.seek(max(file.tell() - 1, 0))
        if compressed:
            data = gzip.compress(data, compresslevel=6, mtime=0)
        elif file.read(1) not in b"\n":
            data = b"\n" + data
        written = file.write(data)
        start = file.tell() - written
        if written < len(data):
            file.truncate(start)
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(target))
        os.fsync(file.fileno())
    return start, start + written


def _count_to(target: Path, end: int) -> int:
    """How many whole records lie before this byte. None is decoded, and no byte is looked at twice by one process."""
    start, before, count = _counted.get(target, (0, b"", 0))
    with open(target, "rb") as file:
        file.seek(start - len(before))
        if start > end or file.read(len(before)) != before:  # something else has changed the file
            start, count = file.seek(0), 0
        data = file.read(end - start)
    texts = (text.strip() for _, text in passages(as_text(io.BufferedReader(io.BytesIO(data)))))
    count += sum(len(_MOVES_KEY.findall(text)) for text in texts if text[-1] == "}" or text[0] == "[")
    if data:
        _counted[target] = end, data[-4096:], count
    return count


def _extended(text: str, lines: list[str]) -> str:
    """The text with more records after its own, inside the closing bracket if it ends in a JSON array."""
    trimmed = text.rstrip()
    if trimmed.endswith("]"):
        opened = trimmed.removesuffix("]").rstrip()
        comma = "" if opened.endswith("[") else ","
        return f"{opened}{comma}\n" + ",\n".join(lines) + "\n]\n"
    line_end = "\n" if text and not text.endswith("\n") else ""
    return text + line_end + "".join(f"{line}\n" for line in lines)


def _suffix(path: str | os.PathLike[str]) -> str:
    return os.path.splitext(os.fspath(path).lower().removesuffix(".gz"))[1]


def _wants_gzip(path: str | os.PathLike[str]) -> bool:
    return os.fspath(path).lower().endswith(".gz")


@contextmanager
def _writing(path: str | os.PathLike[str], compressed: bool) -> Iterator[BinaryIO | io.BufferedIOBase]:
    with atomic_write(path) as file:
        if compressed:
            # With no name or time in the header, equal records give equal bytes.
            with gzip.GzipFile(filename="", mode="wb", compresslevel=6, fileobj=file, mtime=0) as packed:
                yield packed
        else:
            yield file
