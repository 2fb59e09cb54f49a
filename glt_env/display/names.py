"""What seats and cards are called, and the ways in which people type a card."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from .._checks import is_list
from ..engine.cards import members
from ..games.table import Table

LONGEST_NAME = 16


class Face(NamedTuple):
    """What a card shows."""

    name: str
    rank: str
    suit: int


def faces(table: Table) -> list[Face]:
    """One for each card id."""
    description = table.description
    found = {
        card: Face(description.card_names[card], spellings[0], index)
        for index, suit in enumerate(description.appearance.suits)
        for card, spellings in zip(members(suit.cards), suit.ranks or description.appearance.ranks, strict=False)
    }
    return [found[card] for card in sorted(found)]


def checked_names(table: Table, names: object) -> tuple[str, ...]:
    if not is_list(names) or len(names) != table.num_players or not all(isinstance(name, str) for name in names):
        raise ValueError(f"expected a list of {table.num_players} names, one for each player, not {names!r:.100}")
    return tuple(map(str, names))


def seat_names(table: Table, names: Sequence[str] | None = None) -> list[str]:
    """A short, printable and distinct name for each seat, given the players' names."""
    given = [""] * table.num_players if names is None else checked_names(table, names)
    shown = [_shortened(_printable(name)) or f"player_{player}" for player, name in enumerate(given)]
    rule_seats = [table.description.appearance.rule_seat] * (table.setup.seats - table.num_players)
    shared = {name for name in shown if (shown + rule_seats).count(name) > 1}
    numbered = [_shortened(f"{name} ({player})") if name in shared else name for player, name in enumerate(shown)]
    return numbered + rule_seats


def _printable(name: str) -> str:
    return "".join(letter if letter.isprintable() else "?" for letter in name).strip()


def _shortened(name: str) -> str:
    """Paths and specs tend to differ at their ends, so the middle goes."""
    half = LONGEST_NAME // 2 - 1
    return name if len(name) <= LONGEST_NAME else f"{name[:half]}..{name[-half:]}"


class CardParser:
    """Reads a suit and a rank in either order, each by any of its spellings."""

    def __init__(self, table: Table) -> None:
        appearance, self._title = table.description.appearance, table.description.title
        self._cards: dict[str, int] = {}
        for suit in appearance.suits:
            for card, ranks in zip(members(suit.cards), suit.ranks or appearance.ranks, strict=False):
                for word in (suit.name, suit.name.removesuffix("s"), suit.name[0], suit.shape):
                    for rank in ranks:
                        self._cards[_squeezed(word + rank)] = self._cards[_squeezed(rank + word)] = card
        names = table.description.card_names
        # In a user's deck, one card's name can be another's spelled backwards, or without its punctuation.
        self._cards |= {_squeezed(name): card for card, name in enumerate(names)}
        self._named = {name.casefold(): card for card, name in enumerate(names)}
        self._known = ", ".join(
            "-".join(names[pick(members(suit.cards))] for pick in (min, max)) for suit in appearance.suits
        )

    def __call__(self, text: str) -> int:
        card = self._named.get(text.casefold(), self._cards.get(_squeezed(text))) if isinstance(text, str) else None
        if card is None:
            raise ValueError(f"{text!r:.40} is not a card of {self._title}. The cards are {self._known}.")
        return card


def _squeezed(text: str) -> str:
    """Without case, spaces, "of", an emoji marker, or the punctuation and markup around a reply."""
    text = unicodedata.normalize("NFKC", text).casefold().strip(" \t\r\n.,!*`'\"()[]\ufeff")
    return re.sub(r"\bof\b|^the\b|[\s_\ufe0e\ufe0f-]", "", text)
