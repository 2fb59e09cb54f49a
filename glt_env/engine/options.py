"""How a game declares its own options. Nothing here needs Numba, so that `--help` and configs load quickly.

A game's options are the fields of a dataclass. Each defaults to None, which leaves it unset, so that one set of flags
can serve every game. Its metadata holds the value that it then takes and the check on any other value, and its
docstring is its help text.
"""

from collections.abc import Callable, Mapping
from dataclasses import fields
from functools import partial
from typing import NamedTuple

from .._checks import one_of

OptionValue = bool | str | tuple[int, ...]
Variant = Mapping[str, OptionValue]
"""A value for each of one game's own options."""


class Option(NamedTuple):
    default: OptionValue
    check: Callable[[str, object], OptionValue]
    """Takes the option's name and a user's value. Returns the value in its standard form, or raises ValueError."""


def option(default: OptionValue, check: Callable[[str, object], OptionValue]) -> dict[str, Option]:
    """The metadata of an option's field."""
    return {"option": Option(default, check)}


def choice(default: OptionValue, *others: OptionValue) -> dict[str, Option]:
    """The metadata of an option that takes one of a few values."""
    return option(default, partial(one_of, allowed=(default, *others)))


def declared(options: type) -> dict[str, Option]:
    """Each option of a game's dataclass, by name."""
    return {field.name: field.metadata["option"] for field in fields(options)}
