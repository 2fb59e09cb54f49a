"""What seats and cards are called, and the ways in which people type a card, a call or a deal."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import chain, product
from string import digits
from typing import Any, NamedTuple

from .._checks import as_integer, is_list
from ..engine.cards import members
from ..games.table import Table

LONGEST_NAME = 16
COMPASS = "NESW"
"""What PBN calls players 0 to 3."""
_PBN_SUITS = ("spades", "hearts", "diamonds", "clubs")
_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve thirteen".split()  # noqa: SIM905
_SYNONYMS = {word: str(number) for number, word in enumerate(_NUMBERS)} | {"nil": "0", "deuce": "2"}
_SHORT_CALLS = {"pass": ("p", "no bid"), "double": ("x", "d", "dbl"), "redouble": ("xx", "r", "rdbl")}
_NO_TRUMP = ("n", "no trump", "no trumps")
_MOST_WORDS = 4
_FILLED = str.maketrans("♤♡♢♧", "♠♥♦♣")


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


class NameParser:
    """Reads a table's cards, calls and deals as people type them. `parser_for` gives one."""

    def __init__(self, table: Table) -> None:
        appearance, self._table = table.description.appearance, table
        self._cards, self._calls = dict[str, set[int]](), dict[str, set[int]]()
        names, suit_words = table.description.card_names, {}
        self._holding = lru_cache(maxsize=2**15)(self._read_holding)  # files of deals repeat them endlessly
        for suit in appearance.suits:
            # The starts of a name include its initial, and the longer start that tells Kreuz from Karo.
            words = [suit.shape, *(suit.name[: length + 1] for length in range(len(suit.name)))]
            suit_words[suit.name.casefold()] = suit_words[suit.name[0].casefold()] = words
            for card, ranks in zip(members(suit.cards), suit.ranks or appearance.ranks, strict=False):
                for word, rank in product(map(_squeezed, words), map(_squeezed, ranks)):
                    self._cards.setdefault(word + rank, set()).add(card)
                    self._cards.setdefault(rank + word, set()).add(card)
        for call, name in enumerate(table.action_names[len(names) :], len(names)):
            for spelling in _call_spellings(name.casefold(), suit_words):
                self._calls.setdefault(_squeezed(spelling), set()).add(call)
        # In a user's deck, one card's name can be another's spelled backwards, or without its punctuation.
        self._cards |= {_squeezed(name): {card} for card, name in enumerate(names)}
        self._named = {name.casefold(): card for card, name in enumerate(names)}
        self._known_readings = lru_cache(maxsize=1024)(self._readings)

    def card(self, text: object) -> int:
        """The id of a card, from its suit and rank in either order, each by any of its spellings."""
        found = self._card_in(text) if isinstance(text, str) else []
        if not found:
            description = self._table.description
            suits = [members(suit.cards) for suit in description.appearance.suits]
            known = ", ".join(f"{description.card_names[min(ids)]}-{description.card_names[max(ids)]}" for ids in suits)
            raise ValueError(f"{text!r:.40} is not a card of {description.title}. The cards are {known}.")
        return found[0]

    def readings(self, text: str) -> list[int]:
        """The actions that the text can name. There are two where only the position tells, as for "3C" in bridge."""
        return self._known_readings(text)

    def split(self, text: str) -> list[str | None]:
        """The cards and calls in a line, each of as few words as will do. A "?" is one that was not seen."""
        if re.fullmatch(r"\s*[^\s.,]*(\.[^\s.,]*){2,}\s*", text):  # one of PBN's dotted hands
            cards = self._dotted(" ".join([text.strip()] * self._table.setup.seats))[0]
            return [self._table.action_names[card] for card in cards]
        words = re.findall(r"\?|[^\s,;?]+", text)
        ways: dict[int, list[str | None]] = {len(words): []}  # to read the words from each place on
        for start in reversed(range(len(words))):
            for end in range(start + 1, min(start + _MOST_WORDS, len(words)) + 1):
                name = " ".join(words[start:end])
                if end in ways and (name == "?" or self.readings(name)):
                    ways.setdefault(start, [None if name == "?" else name, *ways[end]])
        if 0 not in ways:
            raise ValueError(f"{words[min(ways) - 1]!r:.40} is not a card or a call of {self._table.description.title}")
        return ways[0]

    def deal(self, deal: object, label: str) -> list[int]:
        """A deal's card ids, from a list of ids or names, a list of hands, names in one text, or PBN's dotted hands."""
        names = self._table.description.card_names
        wanted = f"{label} must list each of the {len(names)} cards once"
        try:
            ids = [card if type(card) is int else self._id(card) for card in self._listed(deal)]
        except ValueError as error:
            raise ValueError(f"{label}: {error}") from None
        if len(ids) == 1:
            raise ValueError(f"{wanted}, but it is {deal!r:.40}. For one deal, pass deals=[deal].")
        if missing := sorted(set(range(len(names))).difference(ids)):
            lacking = ", ".join(f"{names[card]} ({card})" for card in missing[:13]) + "..." * (len(missing) > 13)
            raise ValueError(f"{wanted}, but it has {len(ids)} entries and lacks {lacking}")
        if len(ids) > len(names):
            raise ValueError(f"{wanted}, but it has {len(ids)} entries")
        return [card for card in ids if card is not None]

    def _id(self, card: object) -> int | None:
        return self.card(card) if isinstance(card, str) else as_integer(card)

    def _card_in(self, text: str) -> list[int]:
        if (card := self._named.get(text.casefold())) is not None:
            return [card]
        return _if_single(self._cards.get(_squeezed(text)))

    def _readings(self, text: str) -> list[int]:
        is_negative = re.search(r"(?<!\w)-\d", text)
        exact = [action for action, name in enumerate(self._table.action_names) if name == text]
        calls = [] if is_negative else _if_single(self._calls.get(_squeezed(text)))
        return list(dict.fromkeys(exact + self._card_in(text) + calls))

    def _listed(self, deal: object) -> Sequence[object]:
        if isinstance(deal, str):
            return self._joined(self._dotted(deal)) if "." in deal else deal.replace(",", " ").split()
        if not is_list(deal):
            return [deal]
        return self._joined(list(deal)) if len(deal) and is_list(deal[0]) else deal

    def _joined(self, hands: list[Any]) -> list[object]:
        """The cards of each seat in turn, and then any that are not dealt."""
        setup = self._table.setup
        for seat, hand in enumerate(hands):
            if not is_list(hand) or (seat < setup.seats and len(hand) != setup.hand_size):
                held = len(hand) if is_list(hand) else f"{hand!r:.40}"
                raise ValueError(f"each hand is a list of {setup.hand_size} cards, but player {seat} has {held}")
        return [card for hand in hands for card in hand]

    def _dotted(self, text: str) -> list[list[int]]:
        """Hands such as "N:AK2.T9..J ...", clockwise from that seat. One may be "-", for the cards that are left."""
        description, seats = self._table.description, self._table.setup.seats
        suits = [suit.name for suit in reversed(description.appearance.suits)]
        order = _PBN_SUITS if sorted(map(str.casefold, suits)) == sorted(_PBN_SUITS) else suits
        first, _, written = (part.strip() for part in text.upper().rpartition(":"))
        groups = written.split()
        if first not in ("", *COMPASS[:seats]) or len(groups) < seats:
            raise ValueError(f'dotted hands are a seat and then {seats} hands, as "N:AK2.T9..J ...", not {text!r:.80}')
        hands: list[list[int]] = []
        for group in groups:
            holdings = [""] * len(order) if group == "-" else group.split(".")
            if len(holdings) != len(order):
                raise ValueError(f"{group!r:.40} must have a part for each of {', '.join(order)}, with dots between")
            cards = list(chain(*map(self._holding, order, holdings)))
            hands.append(sorted(cards) if len(hands) < self._table.num_players else cards)
        if groups.count("-") == 1:
            hands[groups.index("-")] = sorted(set(range(len(description.card_names))).difference(*hands))
        turn = -COMPASS.index(first) % seats
        return hands[turn:seats] + hands[:turn] + hands[seats:]

    def _read_holding(self, suit: str, ranks: str) -> list[int]:
        return [self.card(f"{rank} of {suit}") for rank in re.findall("10|[^-]", ranks)]


parser_for = lru_cache(maxsize=32)(NameParser)


def _call_spellings(name: str, suit_words: Mapping[str, list[str]]) -> list[str]:
    """A bid may leave out "bid", and a suit in a call has the spellings that it has in a card."""
    said = name.removeprefix("bid ")
    level, strain = said[: len(said) - len(said.lstrip(digits))], said.lstrip(digits)
    strains = _NO_TRUMP if strain == "nt" else suit_words.get(strain, [])
    spellings = [said, *_SHORT_CALLS.get(name, ()), *(f"{level} {word}" for word in strains)]
    return [*spellings, *(f"bid {spelling}" for spelling in spellings)]


def _if_single(found: set[int] | None) -> list[int]:
    """A spelling that two cards or two calls share names neither."""
    return list(found) if found and len(found) == 1 else []


@lru_cache(maxsize=1024)
def _squeezed(text: str) -> str:
    """With numbers as digits, and without case, spaces, "of", an emoji marker, or the punctuation around a reply."""
    text = unicodedata.normalize("NFKC", text).casefold().translate(_FILLED).strip(" \t\r\n.,!*`'\"()[]\ufeff")
    text = re.sub("[a-z]+", lambda word: _SYNONYMS.get(word[0], word[0]), text)
    return re.sub(r"\bof\b|^the\b|[\s_\ufe0e\ufe0f-]", "", text)
