"""A deck, and the sets of its cards that rules are written with."""

import re
from collections.abc import Iterable, Mapping
from itertools import count

from ..._checks import as_integer, did_you_mean
from ...engine.row import MAX_CARDS


class Deck:
    """The cards of a `TrickGame`. A card is named by its rank and its suit's initial, as "QS" is.

    Card ids run suit by suit, from the lowest rank. A set of cards is an integer with a bit for each id, so `&`, `|`
    and `~` work on sets, and the empty set is false.

    Args:
        suits: the suits' names. Those that share an initial give their cards as many letters as it takes, as in "7Kr".
        ranks: from the lowest to the highest: a list, or text with a letter for each, in which 10 is one rank.
        without: the names of any cards to leave out.
        symbols: a character to draw for a suit, as in `{"Stars": "★"}`. By default the four usual suits have theirs,
            and any other has its initial.
    """

    def __init__(
        self,
        suits: Iterable[str],
        ranks: Iterable[str | int],
        without: Iterable[str] = (),
        symbols: Mapping[str, str] | None = None,
    ) -> None:
        self._suits = words("suits", suits, '["Clubs", "Hearts"]')
        self._ranks = listed_ranks(ranks)
        if not all(suit[0].isalpha() for suit in self._suits):
            raise ValueError(f"each suit's name must start with a letter, but the suits are {self._suits}")
        require_distinct("the suits", self._suits)
        self._symbols = _checked_symbols({} if symbols is None else symbols, self._suits)

        names = [(rank + _short_name(suit, self._suits), suit, rank) for suit in self._suits for rank in self._ranks]
        require_distinct("the cards' names", [name for name, _, _ in names])
        whole, self._rank_of = {name: suit for name, suit, _ in names}, {name: rank for name, _, rank in names}
        left_out = words("without", without, '["2C"]', least=0)
        for name in left_out:
            require_among("card", name, whole)
        self._suit_of = {name: suit for name, suit in whole.items() if name not in left_out}
        if len(self._suit_of) > MAX_CARDS:
            raise ValueError(f"this deck has {len(self._suit_of)} cards, and the limit is {MAX_CARDS}")
        if empty := [suit for suit in self._suits if not self.suit(suit)]:
            raise ValueError(f"without leaves no card of {empty[0]}; leave that suit out of suits instead")

    @property
    def _digested(self) -> object:
        """What stands for the deck in a digest of rules. Files store those, so it must not change."""
        return self._ranks, self._suit_of

    @property
    def all(self) -> int:
        """The set of every card."""
        return (1 << len(self._suit_of)) - 1

    def cards(self, *names: str) -> int:
        """The set of the cards with these names."""
        for name in names:
            require_among("card", name, self._suit_of)
        return sum(1 << card for card, name in enumerate(self._suit_of) if name in names)

    def suit(self, name: str) -> int:
        """The set of all the cards of a suit."""
        require_among("suit", name, self._suits)
        return sum(1 << card for card, suit in enumerate(self._suit_of.values()) if suit == name)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Deck) and list(self._suit_of.items()) == list(other._suit_of.items())

    def __hash__(self) -> int:
        return hash(tuple(self._suit_of.items()))

    def __repr__(self) -> str:
        return f"<Deck of {len(self._suit_of)} cards in {', '.join(self._suits)}>"


def count_cards(cards: int) -> int:
    """How many cards a set has. A bare `~cards` is refused, as it has endless bits: write `deck.all & ~cards`."""
    return _checked_set("count_cards", cards).bit_count()


def ids_of(cards: int) -> tuple[int, ...]:
    """The ids in a set of cards or of calls, from the lowest."""
    rest, ids = _checked_set("ids_of", cards), []
    while rest:
        ids.append((rest & -rest).bit_length() - 1)
        rest &= rest - 1
    return tuple(ids)


def _checked_set(taker: str, cards: object) -> int:
    number = as_integer(cards)
    if number is None:
        raise ValueError(f"{taker} takes a set of cards, such as deck.cards('QS'), not {cards!r}")
    if number < 0:
        raise ValueError(f"{taker} was given a negative number, such as ~cards. Write deck.all & ~cards instead.")
    return number


def card_names(deck: Deck) -> tuple[str, ...]:
    return tuple(deck._suit_of)


def suit_names(deck: Deck) -> tuple[str, ...]:
    return deck._suits


def suit_symbols(deck: Deck, usual: Mapping[str, str]) -> list[str]:
    return [
        deck._symbols.get(suit) or usual.get(suit.title()) or _short_name(suit, deck._suits) for suit in deck._suits
    ]


def _checked_symbols(given: object, suits: tuple[str, ...]) -> dict[str, str]:
    if not isinstance(given, Mapping):
        raise ValueError(f'symbols must be a dict, such as {{"Stars": "*"}}, not {given!r}')
    symbols = {}
    for suit, text in given.items():
        require_among("suit", suit, suits)
        symbols[suit] = symbol = text.rstrip("\ufe0e\ufe0f") if isinstance(text, str) else ""  # an emoji's marker
        if len(symbol) != 1 or not symbol.isprintable() or symbol.isspace() or symbol.isdigit():
            raise ValueError(f"the symbol of {suit} must be one character, and not a digit, unlike {text!r}")
    require_distinct("the symbols", symbols.values())
    return symbols


def rank_names(deck: Deck) -> tuple[str, ...]:
    return deck._ranks


def card_ranks(deck: Deck) -> tuple[str, ...]:
    return tuple(deck._rank_of[name] for name in deck._suit_of)


def missing_cards(deck: Deck) -> list[str]:
    return [name for name in deck._rank_of if name not in deck._suit_of]


def listed_ranks(given: object) -> tuple[str, ...]:
    if isinstance(given, str) and "210" in given:
        raise ValueError(f"the ranks {given!r} might end in a 10, or in a 1 and a 0. Give them as a list.")
    ranks = words("ranks", re.findall("10|.", given, re.DOTALL) if isinstance(given, str) else given, '"789TJQKA"')
    if any(rank.split() != [rank] or rank == "," for rank in ranks):
        raise ValueError(f"a rank cannot be a comma or have a space in it, but the ranks are {ranks}")
    require_distinct("the ranks", ranks)
    return ranks


def _short_name(suit: str, suits: tuple[str, ...]) -> str:
    """The fewest letters that start no other suit's name."""
    others = [other.upper() for other in suits if other != suit]
    letters = next(n for n in count(1) if n >= len(suit) or not any(o.startswith(suit[:n].upper()) for o in others))
    return suit[0].upper() + "".join(suit[1:letters].split())


def words(name: str, values: object, example: str, least: int = 1) -> tuple[str, ...]:
    if isinstance(values, Iterable) and not isinstance(values, str) and (least == 0 or not isinstance(values, set)):
        names = tuple(value if as_integer(value) is None else str(value) for value in values)
        if len(names) >= least and all(isinstance(word, str) and word and word.isprintable() for word in names):
            return tuple(map(str, names))
    raise ValueError(f"{name} must be a list of names, such as {example}, not {values!r}")


def require_distinct(what: str, names: Iterable[str]) -> None:
    """People may type a card in either case."""
    folded = [word.upper() for word in names]
    if repeated := [word for word in folded if folded.count(word) > 1]:
        raise ValueError(f"{what} must differ, but {repeated[0]!r} comes twice")


def require_among(kind: str, name: object, known: Iterable[str]) -> None:
    if not isinstance(name, str) or name not in known:
        hint = did_you_mean(name.upper() if kind == "card" else name, known) if isinstance(name, str) else ""
        owner, listed = ("auction", ", ".join(known)) if kind == "call" else ("deck", " ".join(known))
        raise ValueError(f"{name!r} is not a {kind} of this {owner}, whose {kind}s are {listed}.{hint}")
