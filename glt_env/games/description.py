"""How a game declares itself to the code that serves every game."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

from .._checks import one_of
from ..engine.appearance import Appearance
from ..engine.layout import FieldSpec
from ..engine.row import Setup

OptionValue = bool | int | str | tuple[int, ...]
Variant = Mapping[str, OptionValue]
"""A value for each of one game's own options."""


class Option(NamedTuple):
    default: OptionValue
    check: Callable[[str, object], OptionValue]
    """Takes the option's name and a user's value. Returns the value in its standard form, or raises ValueError."""
    choices: tuple[OptionValue, ...] = ()
    """All its values, if they are few."""


def choice(default: OptionValue, *others: OptionValue) -> Option:
    """An option that takes one of a few values."""
    return Option(default, partial(one_of, allowed=(default, *others)), (default, *others))


class Description(ABC):
    """A game with a number of players and a checked value for each of its options."""

    name: str
    title: str
    table_sizes: tuple[int, ...]
    low_score_wins: bool
    lead_rule = ""
    """Words for the rule that restricts a lead, in a game that has one."""
    sweep_score: int | None = None
    """What every other seat scores when a hand is swept. None if there are no sweeps."""

    def __init__(self, setup: Setup, appearance: Appearance, card_names: tuple[str, ...]) -> None:
        self.setup, self.appearance, self.card_names = setup, appearance, card_names
        self.suit_names = tuple(suit.name for suit in appearance.suits)
        self.suits = tuple(suit.cards for suit in appearance.suits)
        self.score_unit = setup.score_unit

    @abstractmethod
    def feature_fields(self) -> list[FieldSpec]:
        """The game's own derived fields of the observation."""

    @abstractmethod
    def hidden_fields(self) -> list[FieldSpec]:
        """The fields that the state adds to the observation."""
