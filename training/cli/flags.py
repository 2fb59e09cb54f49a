"""One parser for every command. A command's flags are the fields of a dataclass, and its help is their docstrings."""

import argparse
import ast
import dataclasses
import inspect
import re
import textwrap
import typing
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, NoReturn, TypeVar

import glt_env

from ..suggestions import closest_name
from .flag_values import FlagType, Shape, flag_type, flag_value

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

T = TypeVar("T")
OptionsT = TypeVar("OptionsT", bound="DataclassInstance")

Positional = Annotated[T, "Positional"]
"""Marks the field that takes the words which follow no flag."""


class Placeholder(NamedTuple):
    """In `Annotated`, names a flag's value in the help, as in `--against AGENT`."""

    text: str


class _Flag(NamedTuple):
    name: str
    kind: FlagType
    positional: bool
    default: object

    @property
    def spelling(self) -> str:
        return self.name.upper() if self.positional else "--" + self.name.replace("_", "-")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        message = re.sub(r"argument (\S+): expected .*", r"\1 needs a value", message)
        raise ValueError(f"{message}. Run `{self.prog} --help` to see the flags.")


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

    parser = _Parser(prog, add_help=False, allow_abbrev=False)
    for flag in flags.values():
        if not flag.positional:
            one_word = flag.kind.shape in (Shape.SWITCH, Shape.SINGLE)
            parser.add_argument(flag.spelling, action="append", nargs=1 if one_word else "+")
    found, loose_words = parser.parse_known_args(_standard_spelling(argv[:end], flags, parser))
    uses = {name: words for name, words in vars(found).items() if words is not None}
    uses |= _positional_uses([*loose_words, *argv[end + 1 :]], flags, parser)

    values = {}
    for name, words in uses.items():
        try:
            values[name] = flag_value(flags[name].kind, words)
        except ValueError as error:
            raise ValueError(f"{flags[name].spelling}: {error}") from None
    return values


def _flags_of(options: "type[DataclassInstance]") -> dict[str, _Flag]:
    hints, flags = typing.get_type_hints(options, include_extras=True), {}
    for field in dataclasses.fields(options):
        hint = hints[field.name]
        hint, *marks = typing.get_args(hint) if typing.get_origin(hint) is Annotated else (hint,)
        kind = flag_type(hint)
        for mark in marks:
            if isinstance(mark, Placeholder):
                kind = dataclasses.replace(kind, placeholder=mark.text)
        default = field.default if field.default_factory is dataclasses.MISSING else field.default_factory()
        flags[field.name] = _Flag(field.name, kind, "Positional" in marks, default)
    return flags


def _standard_spelling(words: Sequence[str], flags: Mapping[str, _Flag], parser: _Parser) -> list[str]:
    """The words with hyphens in every flag's name, and every switch written as `--flag=true` or `--flag=false`."""
    named = {name: flag for name, flag in flags.items() if not flag.positional}
    switches = {name for name, flag in named.items() if flag.kind.shape is Shape.SWITCH}
    standard, waiting = [], list(words)
    while waiting:
        word = waiting.pop(0)
        if not re.match(r"--|-[a-zA-Z]", word):
            standard.append(word)
            continue
        written, equals, value = word.partition("=")
        name = written.removeprefix("--").replace("-", "_")
        if name in switches and not equals:
            has_value = bool(waiting) and (waiting[0].lower() in ("true", "false") or waiting[0] == "None")
            standard.append(f"{named[name].spelling}={waiting.pop(0) if has_value else 'true'}")
        elif name in named:
            standard.append(named[name].spelling + equals + value)
        elif name.removeprefix("no_") in switches:
            if equals:
                parser.error(f"{written} takes no value")
            standard.append(f"{named[name.removeprefix('no_')].spelling}=false")
        elif meant := closest_name(name.lstrip("_"), [*named, *(f"no_{switch}" for switch in sorted(switches))]):
            raise ValueError(f"{parser.prog} has no flag {written}. Did you mean --{meant.replace('_', '-')}?")
        else:
            parser.error(f"{parser.prog} has no flag {written}")
    return standard


def _positional_uses(words: list[str], flags: Mapping[str, _Flag], parser: _Parser) -> dict[str, list[list[str]]]:
    uses = {}
    for flag in flags.values():
        if flag.positional and words:
            count = len(words) if flag.kind.shape is Shape.LIST else 1
            uses[flag.name], words = [words[:count]], words[count:]
        elif flag.positional and flag.default is dataclasses.MISSING:
            parser.error(f"{parser.prog} needs {flag.spelling}, written before the flags")
    if words:
        parser.error(f"{words[0]!r} belongs to no flag")
    return uses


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
    for flag in flags.values():
        section = game_options if flag.name in glt_env.GameOptions.__dataclass_fields__ else parser
        text = (docstrings.get(flag.name, "") + _default_text(flag)).replace("%", "%%")
        if flag.positional:
            parser.add_argument(flag.spelling, help=text)
        elif flag.kind.shape is Shape.SWITCH:
            section.add_argument(flag.spelling, action=argparse.BooleanOptionalAction, help=text)
        else:
            more = "" if flag.kind.shape is Shape.SINGLE else " ..."
            section.add_argument(flag.spelling, metavar=flag.kind.placeholder + more, help=text)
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
