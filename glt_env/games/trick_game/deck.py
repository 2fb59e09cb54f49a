"""A deck, and the sets of its cards that rules are written with."""

from collections.abc import Iterable

from ..._checks import as_integer, did_you_mean
from ...engine.row import MAX_CARDS


class Deck:
    """The cards of a `TrickGame`. A card is named by its rank and its suit's initial, as "QS" is.

    Card ids run suit by suit, from the lowest rank. A set of cards is an integer with a bit for each id, so `&`, `|`
    and `~` work on sets, and the empty set is false.

    Args:
        suits: the suits' names, whose initials must differ.
        ranks: from the lowest to the highest: text with a letter for each, or a list.
        without: the names of any cards to leave out.
    """

    def __init__(self, suits: Iterable[str], ranks: Iterable[str | int], without: Iterable[str] = ()) -> None:
        self._suits = _words("suits", suits, '["Clubs", "Hearts"]')
        self._ranks = _words("ranks", list(ranks) if isinstance(ranks, str) else ranks, '"789TJQKA"')
        if not all(suit[0].isalpha() for suit in self._suits):
            raise ValueError(f"each suit's name must start with a letter, but the suits are {self._suits}")
        _require_distinct("the suits' initials", [suit[0] for suit in self._suits])
        _require_distinct("the ranks", self._ranks)
        if any(rank.split() != [rank] for rank in self._ranks):
            raise ValueError(f"a rank cannot have a space in it, but the ranks are {self._ranks}")

        whole = {rank + suit[0].upper(): suit for suit in self._suits for rank in self._ranks}
        left_out = _words("without", without, '["2C"]', least=0)
        for name in left_out:
            _require_among("card", name, whole)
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
            _require_among("card", name, self._suit_of)
        return sum(1 << card for card, name in enumerate(self._suit_of) if name in names)

    def suit(self, name: str) -> int:
        """The set of all the cards of a suit."""
        _require_among("suit", name, self._suits)
        return sum(1 << card for card, suit in enumerate(self._suit_of.values()) if suit == name)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Deck) and list(self._suit_of.items()) == list(other._suit_of.items())

    def __hash__(self) -> int:
        return hash(tuple(self._suit_of.items()))

    def __repr__(self) -> str:
        return f"<Deck of {len(self._suit_of)} cards in {', '.join(self._suits)}>"


def count_cards(cards: int) -> int:
    """How many cards a set has. A bare `~cards` is refused, as it has endless bits: write `deck.all & ~cards`."""
    number = as_integer(cards)
    if number is None:
        raise ValueError(f"count_cards takes a set of cards, such as deck.cards('QS'), not {cards!r}")
    if number < 0:
        raise ValueError("count_cards was given a negative number, such as ~cards. Write deck.all & ~cards instead.")
    return number.bit_count()


def card_names(deck: Deck) -> tuple[str, ...]:
    return tuple(deck._suit_of)


def suit_names(deck: Deck) -> tuple[str, ...]:
    return deck._suits


def rank_names(deck: Deck) -> tuple[str, ...]:
    return deck._ranks


def _words(name: str, values: object, example: str, least: int = 1) -> tuple[str, ...]:
    if isinstance(values, Iterable) and not isinstance(values, str) and (least == 0 or not isinstance(values, set)):
        words = tuple(value if as_integer(value) is None else str(value) for value in values)
        if len(words) >= least and all(isinstance(word, str) and word and word.isprintable() for word in words):
            return tuple(map(str, words))
    raise ValueError(f"{name} must be a list of names, such as {example}, not {values!r}")


def _require_distinct(what: str, words: Iterable[str]) -> None:
    """People may type a card in either case."""
    folded = [word.upper() for word in words]
    if repeated := [word for word in folded if folded.count(word) > 1]:
        raise ValueError(f"{what} must differ, but {repeated[0]!r} comes twice")


def _require_among(kind: str, name: object, known: Iterable[str]) -> None:
    if not isinstance(name, str) or name not in known:
        hint = did_you_mean(name.upper() if kind == "card" else name, known) if isinstance(name, str) else ""
        raise ValueError(f"{name!r} is not a {kind} of this deck, whose {kind}s are {' '.join(known)}.{hint}")
