"""How a game tells the display what its table shows. None of it is compiled."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from .cards import Cards, members
from .row import Row


class Suit(NamedTuple):
    """A suit has a shape and a letter, so that nobody has to tell it by its colour."""

    name: str
    shape: str
    colour: str
    cards: Cards
    ranks: tuple[tuple[str, ...], ...] = ()
    """Each card's, if they are not simply the lowest of the deck's."""


class Words(NamedTuple):
    """What to call each card and each seat."""

    cards: Sequence[str]
    seats: Sequence[str]

    def listed(self, cards: Cards) -> str:
        return " ".join(self.cards[card] for card in members(cards))


class BoardRow(NamedTuple):
    """One suit's part of the board."""

    cards: list[int]
    gaps: list[int]
    """Cards that have a place in the row, and have not reached it."""
    note: str
    closed: bool = False
    """The row takes no more part in the hand."""


class Board(NamedTuple):
    """The cards in the middle of the table, with a row for each suit."""

    title: str
    note: str
    rows: list[BoardRow]


@dataclass(frozen=True)
class Appearance:
    """A game's side of every text and picture. Its functions get a row, and read only what is face up."""

    suits: tuple[Suit, ...]
    ranks: tuple[tuple[str, ...], ...]
    """From the lowest rank up: how a card's face shows it, then any other way to type it."""
    rules: Callable[[Row], list[str]]
    """A paragraph for each rule of a hand at the row's table."""
    board: Callable[[Row, Words], Board | None]
    outcome: Callable[[Row, int, Words], str]
    """What followed from a finished trick, as the end of the sentence "So-and-so took trick 3"."""
    pile_label: str
    """The word for the cards that a seat has gathered."""
    rule_seat: str = ""
    """The name of a seat that the rules play."""
    rule_seat_cards: str = ""
    """The word for that seat's face-up cards."""
    counting: Callable[[], Cards] = lambda: -1
    """The cards that are worth showing in a seat's pile. By default, all."""
    trump_in: Callable[[Row, int], Cards] = lambda game, trick: int(game.trump)
    """The trumps of one of this hand's tricks, in a game where they move."""
    remark: Callable[[Row, int], str] = lambda game, seat: ""
    """A few words on how a seat stands in the hand, or on why it scored what it did."""


def turned_up_after(game: Row, trick: int) -> Cards:
    """The stock card that a finished trick turned up, if there was one left."""
    place = int(game.players) * int(game.hand_size) + int(game.opening) + trick
    return 1 << int(game.deal[place]) if place < game.cards else 0


def face_down(game: Row) -> int:
    """How many stock cards have yet to be turned up."""
    return int(game.cards) - int(game.players) * int(game.hand_size) - int(game.face_up).bit_count()


def pass_direction(offset: int, players: int) -> str:
    if offset in (1, players - 1):
        return "to the left" if offset == 1 else "to the right"
    return "across" if 2 * offset == players else f"{offset} seats to the left"


def points(score: float) -> str:
    return f"{round(score, 2) + 0.0:g}"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def joined(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
