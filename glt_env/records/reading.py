"""From a file's bytes to the JSON objects of its records, however it was saved."""

import gzip
import io
import json
import os
import re
import warnings
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from .schema import checked_entry

DAMAGE = (EOFError, gzip.BadGzipFile, zlib.error)
_STARTS_RECORD = re.compile(r'\ufeff?\{|\s*\{"')  # joining files leaves a byte-order mark at the start of each
_OTHER_FORMATS = "The name of another format's file must end in .pbn, .lin or .sgf."
_OPENING = '{"version":'


class Entry(NamedTuple):
    """One record's JSON, with its moves not yet played."""

    place: str
    """The file and the line, for error messages."""
    fields: dict[str, Any]


def entries(path: str | os.PathLike[str]) -> Iterator[Entry]:
    """Each record in the file.

    A study writes a game when it opens, and again when it ends. The first entry stands only if no second one follows.
    """
    still_open: dict[str, Entry] = {}
    for entry in every_entry(path):
        if isinstance(study := entry.fields.get("study"), dict):
            deals = entry.fields["deals"]
            first_deal = deals[:1] if isinstance(deals, list) else None
            game = repr((entry.fields.get("participant"), entry.fields.get("started"), first_deal))
            still_open.pop(game, None)
            if study.get("state") == "open":
                still_open[game] = entry
                continue
        yield entry
    yield from still_open.values()


def every_entry(path: str | os.PathLike[str]) -> Iterator[Entry]:
    """The file is a series of JSON objects or arrays of them."""
    for line, text in passages(lines_of(path)):
        yield from _decoded(text, f"{path}, line {line}")


def lines_of(path: str | os.PathLike[str]) -> Iterator[str]:
    with open(os.path.expanduser(path), "rb") as file:  # opened only once, since it may be a pipe
        line = None
        try:
            with as_text(file) as text:
                for line in text:
                    yield line
        except (*DAMAGE, UnicodeError) as error:
            if line is None or not isinstance(error, EOFError):
                raise ValueError(f"{path}: this file is damaged or incomplete ({error})") from None
            warnings.warn(f"{path}: this gzip file is cut short, so its end is left out.", stacklevel=4)


def as_text(file: io.BufferedReader) -> io.TextIOWrapper:
    """The file's text, unpacked. A byte that is not UTF-8 is kept, as a lone surrogate."""
    data = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
    return io.TextIOWrapper(data, json.detect_encoding(data.peek(4)[:4]), "surrogateescape")


def passages(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """The text in parts that can be decoded alone, each with the number of its first line.

    JSON Lines goes a line at a time, and a record of several lines goes whole. An array runs to the end of the file.
    """
    first, held = 0, list[str]()
    for number, line in enumerate(lines, 1):
        after_line = len(held) == 1 and held[0].endswith("}\n")
        if held and (after_line or _STARTS_RECORD.match(line)) and not held[0].lstrip().startswith("["):
            yield first, "".join(held)
            held = []
        if held or not line.isspace():
            first = first if held else number
            held.append(line)
    if held:
        yield first, "".join(held)


@contextmanager
def located(place: str) -> Iterator[None]:
    """Put the place in the file before the message of any error in the block."""
    try:
        yield
    except RecursionError:
        raise ValueError(f"{place}: this JSON is nested too deeply to be a game record") from None
    except ValueError as error:
        raise ValueError(f"{place}: {error}") from None


def _decoded(text: str, place: str) -> Iterator[Entry]:
    """The records in a passage. A line that a killed writer left unfinished costs only itself."""
    decoder = json.JSONDecoder(object_pairs_hook=_without_repeats, parse_float=_number)
    while text := text.strip(" \t\n\ufeff"):
        with located(place):
            if not text.isascii() and re.search("[\udc80-\udcff]", text):
                raise ValueError("this is not UTF-8 text; a file of records is JSON in UTF-8")
            try:
                value, end = decoder.raw_decode(text)
            except json.JSONDecodeError as error:
                one_record = "\n" not in text and _OPENING.startswith(text[: len(_OPENING)])
                if not one_record or text[error.pos :].endswith("}"):
                    raise ValueError(
                        f"this is not valid JSON ({error}). Each record is one JSON object. {_OTHER_FORMATS}"
                    ) from None
                warnings.warn(f"{place}: this record is cut short, so it is left out.", stacklevel=4)
                return
        for number, fields in enumerate(value if isinstance(value, list) else [value], 1):
            within = f"{place}: record {number} of the array" if isinstance(value, list) else place
            with located(within):
                entry = Entry(within, checked_entry(fields))
            yield entry
        text = text[end:]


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
