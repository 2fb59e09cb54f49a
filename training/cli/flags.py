"""A command's flags, for `argparse`: they are the fields of a dataclass, and its help is their docstrings."""

import argparse
import ast
import dataclasses
import inspect
import os
import re
import textwrap
import typing
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import chain, pairwise
from pathlib import Path
from types import NoneType, UnionType
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple, NoReturn, TypeVar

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
_EPILOG = "A count can be written as 100000, 100,000, 1e5 or 100k. A flag that takes a list can be repeated."

_Uses = list[list[str]]
"""The words that followed each use of a flag."""


class Placeholder(NamedTuple):
    """In `Annotated`, names a flag's value in the help, as in `--against AGENT`."""

    text: str
    read: Callable[[str], object] | None = None
    """Reads a word, where the field's type does not say enough: a time has other suffixes than a count."""


class _Flag(NamedTuple):
    nargs: int | str
    placeholder: str
    value: Callable[[_Uses], object]


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message.removeprefix('argument ')}. Run `{self.prog} --help` to see the flags.")


class _Use(argparse.Action):
    """Keeps the words of every use, so that none is dropped for a later one. A switch's word is true or false."""

    def __call__(self, parser: argparse.ArgumentParser, given: object, words: Any, flag: str | None = None) -> None:
        words = [str(flag == self.option_strings[0])] if self.nargs == 0 else words
        vars(given).setdefault(self.dest, []).append([words] if isinstance(words, str) else words)


def parse(options: type[OptionsT], argv: Sequence[str], prog: str) -> OptionsT:
    """The options that the words give. A mistake is a ValueError of one line, and `--help` prints and exits."""
    return options(**given_flags(options, argv, prog))


def given_flags(options: "type[DataclassInstance]", argv: Sequence[str], prog: str) -> dict[str, Any]:
    """The values that the words give, by field name, without any default."""
    parser, arguments = _parser(options, prog)
    spellings = [spelling for argument in arguments.values() for spelling in argument.option_strings]
    given, left_over = parser.parse_known_intermixed_args(_respelled(argv, spellings))
    for flag in (word.partition("=")[0] for word in left_over if word.startswith("-")):
        if meant := closest_name(flag.lstrip("-"), [spelling[2:].replace("-", "_") for spelling in spellings]):
            raise ValueError(f"{prog} has no flag {flag}. Did you mean --{meant.replace('_', '-')}?")
        parser.error(f"{prog} has no flag {flag}")
    if left_over:
        parser.error(f"{left_over[0]!r} belongs to no flag")

    values: dict[str, Any] = {}
    for name, uses in vars(given).items():
        try:
            values[name] = arguments[name].const(uses)
        except ValueError as error:
            raise ValueError(f"{(*arguments[name].option_strings, name.upper())[0]}: {error}") from None
    if str(values.get("game")).startswith("py:"):
        values["game"] = _registered(values["game"])
    if values.get("rules"):
        values["rules"] = _typed_rules(values["rules"], values.get("game"))
    return values


def _parser(options: "type[DataclassInstance]", prog: str) -> tuple[_Parser, dict[str, argparse.Action]]:
    """A parser, and its argument for each field. An argument's `const` makes the field's value from its uses."""
    parser = _Parser(prog, f"{prog} [flags]", inspect.getdoc(options), _EPILOG, allow_abbrev=False)
    game_options = parser.add_argument_group("game options")
    hints, docstrings = typing.get_type_hints(options, include_extras=True), _field_docstrings(options)
    arguments = {}
    for field in dataclasses.fields(options):
        name, hint = field.name, hints[field.name]
        hint, *marks = typing.get_args(hint) if typing.get_origin(hint) is Annotated else (hint,)
        nargs, metavar, value = _flag_for(hint, next((mark for mark in marks if isinstance(mark, Placeholder)), None))
        default = field.default if field.default_factory is dataclasses.MISSING else field.default_factory()
        text = (docstrings.get(name, "") + _default_text(default)).replace("%", "%%")
        spellings = [prefix + name.replace("_", "-") for prefix in (("--",) if nargs else ("--", "--no-"))]
        if "Positional" in marks:
            spellings, metavar, parser.usage = [name], name.upper(), f"{prog} {name.upper()} [flags]"
            nargs = nargs if default is dataclasses.MISSING else "?" if nargs == 1 else "*"
        section = game_options if name in glt_env.GameOptions.__dataclass_fields__ else parser
        arguments[name] = section.add_argument(
            *spellings, action=_Use, nargs=nargs, const=value, default=argparse.SUPPRESS, metavar=metavar, help=text
        )
    return parser, arguments


def _respelled(argv: Sequence[str], spellings: Sequence[str]) -> list[str]:
    """The words with --num_players as --num-players, and --sweeps false as --no-sweeps."""
    words: list[str] = []
    for word in argv:
        if words and word.lower() in ("true", "false") and (negation := f"--no-{words[-1][2:]}") in spellings:
            words[-1] = words[-1] if _switch(word) else negation
        else:
            words.append(re.sub(r"^--\w[\w-]*", lambda flag: flag[0].replace("_", "-"), word))
    return words


def _flag_for(hint: object, mark: Placeholder | None) -> _Flag:
    """A tuple takes several words, a tuple of tuples a list at each use, and a mapping NAME=VALUE pairs."""
    members = typing.get_args(hint) if typing.get_origin(hint) in (typing.Union, UnionType) else (hint,)
    kind, gather = members[0], _single
    if typing.get_origin(kind) is Mapping:
        kind, gather = typing.get_args(kind)[1], _mapping
    while typing.get_origin(kind) in (tuple, Sequence):
        kind, gather = typing.get_args(kind)[0], _list if gather is _single else _lists
    read, text = _SCALARS.get(kind, _SCALARS[str])
    if typing.get_origin(kind) is Literal:
        read, text = partial(_one_of, typing.get_args(kind)), "|".join(typing.get_args(kind))
    elif kind is str and Path in members:
        read, text = _path_text, "PATH"
    if mark:
        read, text = mark.read or read, mark.text

    def value(uses: _Uses) -> object:
        return None if NoneType in members and set(chain(*uses)) == {"None"} else gather(read, uses)

    nargs = 0 if kind is bool else 1 if gather is _single else "+"
    return _Flag(nargs, f"NAME={text}" if gather is _mapping else text, value)


def _single(read: Callable[[str], object], uses: _Uses) -> object:
    first, *others = chain(*uses)
    for word in others:
        if read(word) != read(first):
            raise ValueError(f"it is given twice, as {first!r} and as {word!r}. Keep one of them.")
    return read(first)


def _list(read: Callable[[str], object], uses: _Uses) -> object:
    try:
        return tuple(map(read, chain(*uses)))
    except ValueError as error:
        raise ValueError(f"{error} Write the values with spaces between them.") from None


def _lists(read: Callable[[str], object], uses: _Uses) -> object:
    return tuple(tuple(map(read, words)) for words in uses)


def _mapping(read: Callable[[str], object], uses: _Uses) -> object:
    pairs: dict[str, object] = {}
    for word in chain(*uses):
        name, equals, text = word.partition("=") if read is str else word.rpartition("=")  # a spec may hold =
        if not (name and equals):
            raise ValueError(f"each entry is written as NAME=VALUE, but {word!r} is not.")
        if pairs.setdefault(name, read(text)) != read(text):
            raise ValueError(f"{name!r} is given twice, with different values. Keep one of them.")
    return pairs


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


def _switch(word: str) -> bool:
    if word.lower() not in ("true", "false"):
        raise ValueError(f"it must be true or false, not {word!r}.")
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


def _one_of(choices: Sequence[str], word: str) -> str:
    if word not in choices:
        raise ValueError(f"it must be one of {', '.join(choices)}, not {word!r}.")
    return word


_SCALARS: dict[object, tuple[Callable[[str], object], str]] = {
    bool: (_switch, ""),
    int: (glt_env.parse_count, "N"),
    float: (_number, "NUMBER"),
    str: (str, "TEXT"),
    Path: (lambda word: Path(_path_text(word)), "PATH"),
}


def _default_text(default: object) -> str:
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
