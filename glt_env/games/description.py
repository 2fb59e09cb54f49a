"""How a game declares itself to the code that serves every game."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .._checks import one_of
from ..engine.appearance import Appearance
from ..engine.cards import suits_of
from ..engine.history import TOTAL_BITS, history_fields
from ..engine.layout import FieldSpec
from ..engine.row import SPECIALISED_ROW, Rows, Setup

if TYPE_CHECKING:
    from .trick_game.compiler.rulebook import Rulebook
    from .trick_game.definition import TrickGame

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
    low_score_wins: bool
    lead_rule = ""
    """Words for the rule that restricts a lead, in a game that has one."""
    sweep_score: int | None = None
    """What every other seat scores when a hand is swept. None if there are no sweeps."""
    version = 1
    rules_digest: str | None = None
    """Of a user's rules. We raise a built-in game's version ourselves."""
    row_type = SPECIALISED_ROW
    has_heuristic = True
    infers_exactly = True
    """Whether the cards that a player is shown to lack are all that their plays say about their hand."""
    reads_hand_number = reads_totals = False
    total_bits = TOTAL_BITS

    # Only a `TrickGame` has these.
    trick_game: "TrickGame | None" = None
    rulebook: "Rulebook | None" = None
    doc = ""

    def __init__(self, setup: Setup, appearance: Appearance, card_names: tuple[str, ...]) -> None:
        self.setup, self.appearance, self.card_names = setup, appearance, card_names
        self.suit_names = tuple(suit.name for suit in appearance.suits)
        self.suits = tuple(suit.cards for suit in appearance.suits)
        self.score_unit = setup.score_unit
        self.call_names = tuple(f"bid {bid}" for bid in range(setup.num_bids))

    def blank_row(self) -> Rows:
        """One row at this table, not yet dealt."""
        setup, row = self.setup, np.zeros(1, self.row_type)
        for name in set(self.row_type.names or ()) & set(dir(setup)) - {"pass_cycle"}:
            row[name] = getattr(setup, name)
        row["suits"], row["num_tricks"] = suits_of(self.suits), setup.hand_size
        row["cycle_length"] = max(len(setup.pass_cycle), 1)
        row["pass_cycle"][0, : len(setup.pass_cycle)] = setup.pass_cycle
        return row

    def history_fields(self) -> list[FieldSpec]:
        """The first part of the observation: what a player has seen."""
        return history_fields(self.setup)

    @abstractmethod
    def feature_fields(self) -> list[FieldSpec]:
        """The game's own derived fields of the observation."""

    @abstractmethod
    def hidden_fields(self) -> list[FieldSpec]:
        """The fields that the state adds to the observation."""
