"""From a file's bytes to the JSON objects of its records, however it was saved."""

import gzip
import json
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from .schema import checked_entry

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
