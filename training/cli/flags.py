"""One parser for every command. A command's flags are the fields of a dataclass, and its help is their docstrings."""

import argparse
import ast
import dataclasses
import inspect
import os
import re
import textwrap
import typing
from collections.abc import Callable, Mapping, Sequence
from enum import Enum, auto
from itertools import pairwise, takewhile
from pathlib import Path
from types import NoneType, UnionType
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple, TypeVar

import glt_env
from glt_env._checks import closest_name

from ..config.games import GAME_SPECS

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

T = TypeVar("T")
OptionsT = TypeVar("OptionsT", bound="DataclassInstance")

Positional = Annotated[T, "Positional"]
"""Marks the field that takes the words which follow no flag."""

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}


class Placeholder(NamedTuple):
    """In `Annotated`, names a flag's value in the help, as in `--against AGENT`."""

    text: str
    read: Callable[[str], object] | None = None
    """Reads a word, where the field's type does not say enough: a time has other suffixes than a count."""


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


class _Flag(NamedTuple):
    shape: Shape
    read: Callable[[str], object]
    """Reads one word, or raises ValueError."""
    placeholder: str
    """What stands for a word in the help."""
    optional: bool
    """Whether the word None unsets it."""
    spelling: str = ""
    default: object = None

    @property
    def positional(self) -> bool:
        return not self.spelling.startswith("--")


def parse(options: type[OptionsT], argv: Sequence[str], prog: str) -> OptionsT:
    """The options that the words give. A mistake is a ValueError of one line, and `--help` prints and exits."""
    return options(**given_flags(options, argv, prog))


def given_flags(options: "type[DataclassInstance]", argv: Sequence[str], prog: str) -> dict[str, Any]:
    """The values that the words give, by field name, without any default."""
    flags = _flags_of(options)
    end = argv.index("--") if "--" in argv else len(argv)
    if {"-h", "--help"} & set(argv[:end]):
        print(_help(options, flags, prog), end="")
        raise SystemExit(0)

    uses: dict[str, list[list[str]]] = {}
    loose, waiting = [], list(argv[:end])
    while waiting:
        if _is_value(waiting[0]):
            loose.append(waiting.pop(0))
        else:
            name, words = _take_flag(waiting, flags, prog)
            uses.setdefault(name, []).append(words)
    loose += argv[end + 1 :]
    for name, flag in flags.items():
        if flag.positional and loose:
            count = len(loose) if flag.shape is Shape.LIST else 1
            uses[name], loose = [loose[:count]], loose[count:]
        elif flag.positional and flag.default is dataclasses.MISSING:
            raise _misuse(prog, f"{prog} needs {flag.spelling}, written before the flags")
    if loose:
        raise _misuse(prog, f"{loose[0]!r} belongs to no flag")

    values: dict[str, Any] = {}
    for name, given in uses.items():
        try:
            values[name] = _value(flags[name], given)
        except ValueError as error:
            raise ValueError(f"{flags[name].spelling}: {error}") from None
    if str(values.get("game")).startswith("py:"):
        values["game"] = _registered(values["game"])
    if values.get("rules"):
        values["rules"] = _typed_rules(values["rules"], values.get("game"))
    return values


def _registered(spec: str) -> str:
    """Import and register a user's game, and return its name. Only a flag can do that, and never a file."""
    parsed = glt_env.AgentSpec.parse(spec)
    if parsed.options:
        raise ValueError(f"--game takes no options after the name. Write: --game {parsed.target} --rules NAME=VALUE")
    function: Any = parsed.load()
    name = str(glt_env.register_game(function).__name__)
    GAME_SPECS[name] = spec
    return name


def _typed_rules(rules: Mapping[str, str], game: str | None) -> dict[str, object]:
    """Each value as its default's type. Where a file is left to name the game, the spelling tells the type."""
    defaults = glt_env.game_options(game=game) if game else {}
    typed: dict[str, object] = {}
    for written, text in rules.items():
        name = written.replace("-", "_")
        spelled = bool if text.lower() in ("true", "false") else int if re.fullmatch(r"[+-]?\d+", text) else str
        kind = type(defaults[name]) if name in defaults else spelled
        if kind not in _SCALARS:
            raise ValueError(f"--rules takes single values. Give this list its own flag: --{written} VALUE ...")
        try:
            value = _SCALARS[kind][0](text)
            if typed.setdefault(name, value) != value:
                raise ValueError("it is given twice, with different values. Keep one of them.")
        except ValueError as error:
            raise ValueError(f"--rules {written}: {error}") from None
    return typed


def _is_value(word: str) -> bool:
    return not re.match(r"--|-[a-zA-Z]", word)


def _take_flag(waiting: list[str], flags: Mapping[str, _Flag], prog: str) -> tuple[str, list[str]]:
    """Remove a flag and its words from the front of `waiting`, and return the field's name with those words."""
    named = [name for name, flag in flags.items() if not flag.positional]
    negations = {f"no_{name}": name for name in sorted(named) if flags[name].shape is Shape.SWITCH}
    written, equals, attached = waiting.pop(0).partition("=")
    name = written.removeprefix("--").replace("-", "_")
    if name in negations:
        if equals:
            raise _misuse(prog, f"{written} takes no value")
        return negations[name], ["false"]
    if name not in named:
        if meant := closest_name(name.lstrip("_"), [*named, *negations]):
            raise ValueError(f"{prog} has no flag {written}. Did you mean --{meant.replace('_', '-')}?")
        raise _misuse(prog, f"{prog} has no flag {written}")
    if equals:
        return name, [attached]
    shape = flags[name].shape
    words = list(takewhile(_is_value, waiting[:1] if shape in (Shape.SWITCH, Shape.SINGLE) else waiting))
    if shape is Shape.SWITCH and not (words and re.fullmatch("(?i:true|false)|None", words[0])):
        return name, ["true"]
    if not words:
        raise _misuse(prog, f"{flags[name].spelling} needs a value")
    del waiting[: len(words)]
    return name, words


def _misuse(prog: str, problem: str) -> ValueError:
    return ValueError(f"{problem}. Run `{prog} --help` to see the flags.")


def _flags_of(options: "type[DataclassInstance]") -> dict[str, _Flag]:
    hints, flags = typing.get_type_hints(options, include_extras=True), {}
    for field in dataclasses.fields(options):
        hint = hints[field.name]
        hint, *marks = typing.get_args(hint) if typing.get_origin(hint) is Annotated else (hint,)
        flag = _flag_for(hint)
        for mark in marks:
            if isinstance(mark, Placeholder):
                flag = flag._replace(placeholder=mark.text, read=mark.read or flag.read)
        flags[field.name] = flag._replace(
            spelling=field.name.upper() if "Positional" in marks else "--" + field.name.replace("_", "-"),
            default=field.default if field.default_factory is dataclasses.MISSING else field.default_factory(),
        )
    return flags


def _flag_for(hint: object) -> _Flag:
    """The first member of a union that a command line can express decides how its words are read."""
    members = typing.get_args(hint) if typing.get_origin(hint) in (typing.Union, UnionType) else (hint,)
    optional = NoneType in members
    if str in members and Path in members:
        return _Flag(Shape.SINGLE, _path_text, "PATH", optional)
    for member in members:
        origin, arguments = typing.get_origin(member), typing.get_args(member)
        if member in _SCALARS:
            read, placeholder = _SCALARS[member]
            return _Flag(Shape.SWITCH if member is bool else Shape.SINGLE, read, placeholder, optional)
        if origin is Literal:
            return _Flag(Shape.SINGLE, _one_of(arguments), "|".join(map(str, arguments)), optional)
        if origin in (tuple, list, Sequence):
            entry = _flag_for(arguments[0])
            shape = Shape.LISTS if entry.shape is Shape.LIST else Shape.LIST
            return _Flag(shape, entry.read, entry.placeholder, optional)
        if origin in (dict, Mapping):
            entry = _flag_for(str if arguments[1] is Any else arguments[1])  # rules, which `_typed_rules` reads
            return _Flag(Shape.MAPPING, entry.read, f"NAME={entry.placeholder}", optional)
    raise TypeError(f"a flag cannot have the type {hint}")


def _value(flag: _Flag, uses: Sequence[Sequence[str]]) -> object:
    """The value of a flag, from the words that followed each use of it."""
    words = [word for use in uses for word in use]
    if flag.optional and set(words) == {"None"}:
        return None
    if flag.shape is Shape.LISTS:
        return tuple(tuple(map(flag.read, use)) for use in uses)
    if flag.shape is Shape.LIST:
        return tuple(_list_entry(flag, word) for word in words)
    if flag.shape is Shape.MAPPING:
        return _mapping(flag, words)
    value = flag.read(words[0])
    for word in words[1:]:
        if flag.read(word) != value:
            raise ValueError(f"it is given twice, as {words[0]!r} and as {word!r}. Keep one of them.")
    return value


def _list_entry(flag: _Flag, word: str) -> object:
    try:
        return flag.read(word)
    except ValueError:
        if "," not in word:
            raise
        raise ValueError(f"write the values with spaces between them, not as {word!r}.") from None


def _mapping(flag: _Flag, words: Sequence[str]) -> dict[str, object]:
    pairs: dict[str, object] = {}
    for word in words:
        name, equals, text = word.partition("=") if flag.read is str else word.rpartition("=")  # a spec may hold =
        if not (name and equals):
            raise ValueError(f"each entry is written as {flag.placeholder}, but {word!r} is not.")
        value = flag.read(text)
        if pairs.setdefault(name, value) != value:
            raise ValueError(f"{name!r} is given twice, with different values. Keep one of them.")
    return pairs


def _switch(word: str) -> bool:
    if word.lower() not in ("true", "false"):
        raise ValueError(f"it takes true, false or no value, not {word!r}.")
    return word.lower() == "true"


def _number(word: str) -> float:
    """On a rate or a weight, a small m would be a thousandth, so it is not taken for a million."""
    for read in (float,) if word.strip().endswith("m") else (float, glt_env.parse_count):
        try:
            return float(read(word))
        except ValueError:
            continue
    raise ValueError(f"{word!r} is not a number. Write one like 0.25 or 3e-4.")


def duration(unit: str) -> Placeholder:
    """Marks a time that is counted in this unit, "s" or "m", unless it is written with one of its own."""

    def read(word: str) -> float:
        found = re.fullmatch(r"([\d.,_eE+-]+k?) ?(s|m|h|d|sec|min|)", word.strip())
        if found is None:
            raise ValueError(f"{word!r} is not a time. Write one like 2.5, 90s, 5m or 2h.")
        return _number(found[1]) * (_SECONDS[found[2][:1] or unit] / _SECONDS[unit])

    return Placeholder("TIME", read)


def _path_text(word: str) -> str:
    if not word:
        raise ValueError("the path is empty.")
    return os.path.expanduser(word)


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
    Path: (lambda word: Path(_path_text(word)), "PATH"),
}


def _help(options: type, flags: Mapping[str, _Flag], prog: str) -> str:
    positionals = [flag.spelling for flag in flags.values() if flag.positional]
    parser = argparse.ArgumentParser(
        prog,
        usage=" ".join([prog, *positionals, "[flags]"]),
        description=inspect.getdoc(options),
        epilog="A count can be written as 100000, 100,000, 1e5 or 100k. A flag that takes a list can be repeated.",
    )
    docstrings = _field_docstrings(options)
    game_options = parser.add_argument_group("game options")
    for name, flag in flags.items():
        section = game_options if name in glt_env.GameOptions.__dataclass_fields__ else parser
        text = (docstrings.get(name, "") + _default_text(flag)).replace("%", "%%")
        if flag.positional:
            parser.add_argument(flag.spelling, help=text)
        elif flag.shape is Shape.SWITCH:
            section.add_argument(flag.spelling, action=argparse.BooleanOptionalAction, help=text)
        else:
            more = "" if flag.shape is Shape.SINGLE else " ..."
            section.add_argument(flag.spelling, metavar=flag.placeholder + more, help=text)
    return parser.format_help()


def _default_text(flag: _Flag) -> str:
    default = flag.default
    if default is dataclasses.MISSING or default is False or default in (None, (), {}):
        return ""
    if isinstance(default, tuple):
        default = " ".join(map(str, default))
    return f" (default: {default:,})" if type(default) is int else f" (default: {default})"


def _field_docstrings(options: type) -> dict[str, str]:
    """Python does not keep the string that follows a field, so it is read from the source."""
    docstrings = {}
    for base in reversed(options.__mro__):
        if dataclasses.is_dataclass(base):
            [definition] = ast.parse(textwrap.dedent(inspect.getsource(base))).body
            for pair in pairwise(ast.iter_child_nodes(definition)):
                match pair:
                    case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                        docstrings[name] = " ".join(text.split())
    return docstrings
