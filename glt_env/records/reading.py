"""From a file's bytes to the JSON objects of its records, however it was saved, and no further than is asked."""

import codecs
import gzip
import json
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from typing import Any, NamedTuple

from .schema import checked_entry

_GZIP_MAGIC = b"\x1f\x8b"
_BYTES_AT_ONCE = 2**16
_LINE_END = re.compile(r"\r{0,2}\n|\r")  # converting CRLF twice leaves two returns
_NEXT_LETTER = re.compile(r"[^\s\ufeff]")  # joining files leaves a byte-order mark at the start of each


class Entry(NamedTuple):
    """One record's JSON, with its moves not yet played."""

    place: str
    """The file and the line, for error messages."""
    fields: dict[str, Any]


def entries(path: str | os.PathLike[str]) -> Iterator[Entry]:
    """Each record in the file, which is a series of JSON objects or arrays of them."""
    with unpacked(path) as file:
        cursor = _Cursor(file, str(path))
        while cursor.peek():
            if cursor.take("["):
                yield from _elements(cursor)
            else:
                yield cursor.entry()


@contextmanager
def unpacked(path: str | os.PathLike[str]) -> Iterator[BufferedIOBase]:
    with open(os.path.expanduser(path), "rb") as file:  # opened only once, since it may be a pipe
        try:
            yield gzip.GzipFile(fileobj=file) if file.peek(2).startswith(_GZIP_MAGIC) else file
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise ValueError(f"{path}: this gzip file is damaged or incomplete ({error})") from None


@contextmanager
def located(place: str) -> Iterator[None]:
    """Put the place in the file before the message of any error in the block."""
    try:
        yield
    except RecursionError:
        raise ValueError(f"{place}: this JSON is nested too deeply to be a game record") from None
    except ValueError as error:
        raise ValueError(f"{place}: {error}") from None


class _Cursor:
    """A place in a file's text, of which only the part around it is in memory."""

    def __init__(self, file: BufferedIOBase, name: str) -> None:
        self._file, self._name, self._unread = file, name, file.read(4)
        self._decoder = codecs.getincrementaldecoder(json.detect_encoding(self._unread))()
        self._json = json.JSONDecoder(object_pairs_hook=_without_repeats, parse_float=_number)
        self._text, self._at = "", 0
        self._line = self._column = 1

    @property
    def place(self) -> str:
        return f"{self._name}, line {self._line}"

    def peek(self) -> str:
        """The next letter after any white space, or "" at the end of the file."""
        while not (found := _NEXT_LETTER.search(self._text, self._at)):
            if not self._read_more():
                return ""
        self._move_to(found.start())
        return found[0]

    def take(self, letter: str) -> bool:
        """Move past the letter, if it is the next one."""
        if is_next := self.peek() == letter:
            self._move_to(self._at + 1)
        return is_next

    def entry(self, within: str = "") -> Entry:
        self.peek()
        place = self.place + within
        while True:
            with located(place):
                try:
                    value, end = self._json.raw_decode(self._text, self._at)
                    self._move_to(end)
                    return Entry(place, checked_entry(value))
                except json.JSONDecodeError as error:
                    problem, offset = error.msg.removesuffix(" at"), error.pos - self._at
            if not self._read_more():  # otherwise the record may only have been cut off
                self._move_to(self._at + offset)
                raise self.invalid(place, problem)

    def invalid(self, place: str, problem: str) -> ValueError:
        where = f"line {self._line}, column {self._column}"
        return ValueError(f"{place}: this is not valid JSON ({problem} at {where}). Each record is one JSON object.")

    def _move_to(self, end: int) -> None:
        *lines, rest = _LINE_END.split(self._text[self._at : end])
        self._at, self._line, self._column = end, self._line + len(lines), (1 if lines else self._column) + len(rest)

    def _read_more(self) -> bool:
        self._text, self._at = self._text[self._at :], 0
        data, self._unread = self._unread + self._file.read(max(_BYTES_AT_ONCE, len(self._text))), b""
        try:
            self._text += self._decoder.decode(data, final=not data)
        except UnicodeDecodeError as error:
            self._text += error.object[: error.start].decode(error.encoding, "replace")
            self._move_to(len(self._text))
            name = error.encoding.upper()
            raise ValueError(f"{self.place}: this is not {name} text; a file of records is JSON in UTF-8") from None
        return bool(data)


def _elements(cursor: _Cursor) -> Iterator[Entry]:
    """The records of an array whose opening bracket has been read."""
    number = 0
    while not cursor.take("]"):
        if number and not cursor.take(","):
            raise cursor.invalid(cursor.place, "Expecting ',' or ']'")
        number += 1
        yield cursor.entry(f": record {number} of the array")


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
