"""Saving, adding to and loading files of records, however other tools have saved them."""

import gzip
import json
import os
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from .._checks import as_integer
from .._files import atomic_write, exclusive, real_path
from .record import GameRecord
from .schema import checked_entry, from_entry, to_json

_GZIP_MAGIC = b"\x1f\x8b"
_LINE_END = re.compile(r"\r{0,2}\n|\r")  # converting CRLF twice leaves two returns
# Joining files leaves a byte-order mark at the start of each.
_GAP = re.compile(r"[\s\ufeff]*")


class TextFile(NamedTuple):
    """A file's text, and how it was stored."""

    text: str
    encoding: str
    compressed: bool


class Entry(NamedTuple):
    """One record's JSON, with its moves not yet played."""

    place: str
    """The file and the line, for error messages."""
    fields: dict[str, Any]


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
    _, count = _existing(path)
    lines = [to_json(record) for record in records]
    if not lines:
        return count
    with exclusive(path):
        old, count = _existing(path)  # another writer may have added some since
        with _writing(path, old.compressed) as file:
            file.write(_extended(old.text, lines).encode(old.encoding))
    return count + len(lines)


def load_records(path: str | os.PathLike[str]) -> list[GameRecord]:
    """Read a file of records, and check every move against the rules. An error names the line and the move.

    The file may be JSON Lines or a JSON array, in UTF-8 or UTF-16, and may be compressed with gzip.
    """
    return [_played(entry) for entry in entries(path, read_text(path).text)]


def load_record(path: str | os.PathLike[str], index: int = 0) -> GameRecord:
    """Read one record from a file, without playing through the others. `index` counts from 0, and -1 is the last."""
    number = as_integer(index)
    if number is None:
        raise ValueError(f"index must be a whole number, not {index!r}")
    text = read_text(path).text
    wanted = number if number >= 0 else number + _count(path, text)
    if wanted >= 0 and (entry := next(islice(entries(path, text), min(wanted, sys.maxsize), None), None)):
        return _played(entry)
    count = _count(path, text)
    if count == 0:
        raise ValueError(f"{path} holds no games")
    raise ValueError(f"the index must be from 0 to {count - 1} for {path}, not {number}")


def _played(entry: Entry) -> GameRecord:
    with located(entry.place):
        return from_entry(entry.fields)


def _count(path: str | os.PathLike[str], text: str) -> int:
    return sum(1 for _ in entries(path, text))


def _existing(path: str | os.PathLike[str]) -> tuple[TextFile, int]:
    """The file that records are to be added to, and how many it holds."""
    target = real_path(path)
    if not target.parent.is_dir():
        raise ValueError(f"cannot write to {path}: there is no folder {target.parent}")
    if target.exists() and not target.is_file():
        raise ValueError(f"cannot write to {path}: it is a folder or a device, not a file")
    if not os.access(target.parent, os.W_OK) or (target.exists() and not os.access(target, os.W_OK)):
        raise ValueError(f"cannot write to {path}: the file or its folder is read-only")
    if not target.exists() or target.stat().st_size == 0:
        return TextFile("", "utf-8", _wants_gzip(path)), 0
    try:
        file = read_text(path)
        return file, _count(path, file.text)
    except ValueError as error:
        raise ValueError(
            f"cannot add to {path}, because it holds something other than game records. Choose another file. ({error})"
        ) from None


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


def read_text(path: str | os.PathLike[str]) -> TextFile:
    data = Path(os.path.expanduser(path)).read_bytes()
    compressed = data.startswith(_GZIP_MAGIC)
    if compressed:
        try:
            data = gzip.decompress(data)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise ValueError(f"{path}: this gzip file is damaged or incomplete ({error})") from None
    encoding = json.detect_encoding(data)
    try:
        return TextFile(data.decode(encoding), encoding, compressed)
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, "replace").count("\n") + 1
        name = error.encoding.upper()
        raise ValueError(f"{path}, line {line}: this is not {name} text; a file of records is JSON in UTF-8") from None


def entries(path: str | os.PathLike[str], text: str) -> Iterator[Entry]:
    """Each record in the text, which is a series of JSON objects or arrays of them."""
    decoder = json.JSONDecoder(object_pairs_hook=_without_repeats, parse_float=_number)
    text = _LINE_END.sub("\n", text)
    start, line = _after_gap(text, 0), 1
    counted = 0  # the lines are counted up to here
    while start < len(text):
        line += text.count("\n", counted, start)
        counted = start
        place = f"{path}, line {line}"
        with located(place):
            value, end = decoder.raw_decode(text, start)
        if isinstance(value, list):
            for number, element in enumerate(value, 1):
                yield _entry(f"{place}: record {number} of the array", element)
        else:
            yield _entry(place, value)
        start = _after_gap(text, end)


@contextmanager
def located(place: str) -> Iterator[None]:
    """Put the place in the file before the message of any error in the block."""
    try:
        yield
    except json.JSONDecodeError as error:
        problem = f"{error.msg.removesuffix(' at')} at line {error.lineno}, column {error.colno}"
        raise ValueError(f"{place}: this is not valid JSON ({problem}). Each record is one JSON object.") from None
    except RecursionError:
        raise ValueError(f"{place}: this JSON is nested too deeply to be a game record") from None
    except ValueError as error:
        raise ValueError(f"{place}: {error}") from None


def _entry(place: str, value: object) -> Entry:
    with located(place):
        return Entry(place, checked_entry(value))


def _after_gap(text: str, start: int) -> int:
    gap = _GAP.match(text, start)
    return gap.end() if gap else start


def _number(text: str) -> int | float:
    """JSON has one type of number, and tools such as pandas write the whole ones as `1.0`."""
    number = float(text)
    return int(number) if number.is_integer() else number


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    found: dict[str, object] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"the key {key!r:.40} appears twice")
        found[key] = value
    return found
