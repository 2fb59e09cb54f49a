"""From the words after a flag to a value of the field's type."""

import os
import typing
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from types import NoneType, UnionType
from typing import Literal

import glt_env


class Shape(Enum):
    SWITCH = auto()
    """bool"""
    SINGLE = auto()
    LIST = auto()
    """tuple[T, ...], where a repeated flag adds to the list."""
    LISTS = auto()
    """tuple[tuple[T, ...], ...], where each use of the flag makes one inner list."""
    MAPPING = auto()
    """Mapping[str, T], written as NAME=VALUE pairs."""


@dataclass(frozen=True)
class FlagType:
    shape: Shape
    read: Callable[[str], object]
    """Reads one word, or raises ValueError."""
    placeholder: str
    """What stands for a word in the help."""
    optional: bool = False
    """Whether the word None unsets it."""


def flag_type(hint: object) -> FlagType:
    """The first member of a union that a command line can express decides how its words are read."""
    members = typing.get_args(hint) if typing.get_origin(hint) in (typing.Union, UnionType) else (hint,)
    optional = NoneType in members
    if str in members and Path in members:
        return FlagType(Shape.SINGLE, _path_text, "PATH", optional)
    for member in members:
        origin, arguments = typing.get_origin(member), typing.get_args(member)
        if member in _SCALARS:
            read, placeholder = _SCALARS[member]
            return FlagType(Shape.SWITCH if member is bool else Shape.SINGLE, read, placeholder, optional)
        if origin is Literal:
            return FlagType(Shape.SINGLE, _one_of(arguments), "|".join(map(str, arguments)), optional)
        if origin in (tuple, list, Sequence):
            entry = flag_type(arguments[0])
            shape = Shape.LISTS if entry.shape is Shape.LIST else Shape.LIST
            return FlagType(shape, entry.read, entry.placeholder, optional)
        if origin in (dict, Mapping):
            entry = flag_type(arguments[1])
            return FlagType(Shape.MAPPING, entry.read, f"NAME={entry.placeholder}", optional)
    raise TypeError(f"a flag cannot have the type {hint}")


def flag_value(kind: FlagType, uses: Sequence[Sequence[str]]) -> object:
    """The value of a flag, from the words that followed each use of it."""
    words = [word for use in uses for word in use]
    if kind.optional and set(words) == {"None"}:
        return None
    if kind.shape is Shape.LISTS:
        return tuple(tuple(map(kind.read, use)) for use in uses)
    if kind.shape is Shape.LIST:
        return tuple(_list_entry(kind, word) for word in words)
    if kind.shape is Shape.MAPPING:
        return _mapping(kind, words)
    value = kind.read(words[0])
    for word in words[1:]:
        if kind.read(word) != value:
            raise ValueError(f"it is given twice, as {words[0]!r} and as {word!r}. Keep one of them.")
    return value


def _list_entry(kind: FlagType, word: str) -> object:
    try:
        return kind.read(word)
    except ValueError:
        if "," not in word:
            raise
        raise ValueError(f"write the values with spaces between them, not as {word!r}.") from None


def _mapping(kind: FlagType, words: Sequence[str]) -> dict[str, object]:
    pairs: dict[str, object] = {}
    for word in words:
        name, _, text = word.rpartition("=")  # an agent spec may hold = itself
        if not name:
            raise ValueError(f"each entry is written as {kind.placeholder}, but {word!r} is not.")
        value = kind.read(text)
        if pairs.setdefault(name, value) != value:
            raise ValueError(f"{name!r} is given twice, with different values. Keep one of them.")
    return pairs


def _switch(word: str) -> bool:
    if word.lower() not in ("true", "false"):
        raise ValueError(f"it takes true, false or no value, not {word!r}.")
    return word.lower() == "true"


def _number(word: str) -> float:
    for read in (float, glt_env.parse_count):
        try:
            return float(read(word))
        except ValueError:
            continue
    raise ValueError(f"{word!r} is not a number. Write one like 0.25 or 3e-4.")


def _path_text(word: str) -> str:
    if not word:
        raise ValueError("the path is empty.")
    return os.path.expanduser(word)


def _path(word: str) -> Path:
    return Path(_path_text(word))


def _one_of(choices: Sequence[object]) -> Callable[[str], object]:
    by_word = {str(choice): choice for choice in choices}

    def read(word: str) -> object:
        if word not in by_word:
            raise ValueError(f"it must be one of {', '.join(by_word)}, not {word!r}.")
        return by_word[word]

    return read


_SCALARS: dict[object, tuple[Callable[[str], object], str]] = {
    bool: (_switch, ""),
    int: (glt_env.parse_count, "N"),
    float: (_number, "NUMBER"),
    str: (str, "TEXT"),
    Path: (_path, "PATH"),
}
