"""`Hand`: all that a rule is told, and where a row keeps each part of it."""

import ctypes
from typing import TYPE_CHECKING, Annotated, NamedTuple, get_type_hints

from ...engine.contracts.orders import HIGHER, SUIT_OF
from ...engine.row import BIDDING, DISCARDING, NOBODY, PASSING, Row


class Number(NamedTuple):
    field: str
    otherwise: int | str = 0
    """In a row that lacks the field: the value, or another field."""


class Flag(NamedTuple):
    field: str
    equals: int


class Entries(NamedTuple):
    """A tuple, which is empty in a row that lacks the field."""

    field: str
    length: str
    start: int = 0
    as_sets: bool = False


class ByCard(NamedTuple):
    """A tuple from the rulebook's table of the present order."""

    start: int


Tuple = tuple[int, ...]


class Hand:
    """What a rule is told: the present hand, as far as the whole table knows it. It is read-only.

    Seats count clockwise, and a seat that has not been named is -1. A set of cards or of calls is an integer with a bit
    for each.
    """

    players: Annotated[int, Number("players")]
    dealer: Annotated[int, Number("dealer")]
    turn: Annotated[int, Number("mover", otherwise="turn")]
    """The seat that is to move. When the declarer chooses a card for the dummy, it is the dummy's."""
    number: Annotated[int, Number("number_told")]
    """Which hand of the game this is, from 0. It starts again after the game's `cycle`."""
    totals: Annotated[Tuple, Entries("totals", "players")]
    """Each seat's score from the earlier hands."""
    deck: Annotated[int, Number("deck")]
    """The set of all the cards."""
    turned_up: Annotated[int, Number("turned_up", otherwise="face_up")]
    """The card that was turned up after the deal, as a set."""
    passing: Annotated[bool, Flag("phase", PASSING)]
    bidding: Annotated[bool, Flag("phase", BIDDING)]
    """Whether a bid or a call is due."""
    discarding: Annotated[bool, Flag("phase", DISCARDING)]

    bids: Annotated[Tuple, Entries("bids", "players")]
    """In a game with `bids`: each seat's, or -1 until it is made."""
    calls: Annotated[Tuple, Entries("calls", "num_calls", as_sets=True)]
    """In a game with `calls`: those made so far, in order. Each is a set of one."""
    callers: Annotated[Tuple, Entries("callers", "num_calls")]
    """The seat that made each of them."""
    called: Annotated[int, Number("called")]
    """The set of the calls made so far."""
    called_by: Annotated[Tuple, Entries("called_by", "players")]
    """The same for each seat."""
    picked_up: Annotated[bool, Flag("picked_up", True)]
    """Whether the widow has been picked up."""
    discards: Annotated[int, Number("discards_told")]
    """The cards that were discarded for the widow. Only `score` is told, and a `heuristic` about its own."""
    order: Annotated[int, Number("order", otherwise=-1)]
    """The place in `orders` that `start_play` was given, or -1."""
    declarer: Annotated[int, Number("declarer", otherwise=NOBODY)]
    dummy: Annotated[int, Number("dummy", otherwise=NOBODY)]
    sits_out: Annotated[int, Number("sits_out", otherwise=NOBODY)]
    shown: Annotated[int, Number("shown")]
    """The cards that everyone has seen in a player's hand, such as the dummy's. They stay here once played."""

    trump: Annotated[int, Number("trump")]
    """All the trumps."""
    suit_of: Annotated[Tuple, ByCard(SUIT_OF)]
    """For each card id, all the cards of its suit. The suit of a trump is the trumps."""
    higher: Annotated[Tuple, ByCard(HIGHER)]
    """For each card id, the cards of that suit that rank above it."""

    led: Annotated[int, Number("led")]
    """All the cards of the led suit, or the empty set before the lead."""
    beating: Annotated[int, Number("beating")]
    """The cards that would win the trick as it stands."""
    winning: Annotated[int, Number("winning")]
    """The seat that is winning it."""
    played: Annotated[int, Number("played")]
    """The cards played so far, this trick's included."""
    played_by: Annotated[Tuple, Entries("played_by", "players")]
    """The same for each seat."""
    lacks: Annotated[Tuple, Entries("lacks", "players")]
    """For each seat, the cards that its plays suggest it does not hold."""
    tricks_done: Annotated[int, Number("tricks_done")]
    tricks: Annotated[Tuple, Entries("tricks", "tricks_done")]
    """The cards of each finished trick."""
    winners: Annotated[Tuple, Entries("leaders", "tricks_done", start=1)]
    """The seat that took each of them."""
    won: Annotated[Tuple, Entries("won", "players")]
    """The cards that each seat has taken."""
    tricks_won: Annotated[Tuple, Entries("tricks_won", "players")]
    """How many tricks each seat has taken."""

    __slots__ = ("_row",)

    def __init__(self, row: Row) -> None:
        self._row = row

    if not TYPE_CHECKING:  # which would take any name for an attribute

        def __getattr__(self, name: str) -> object:
            if name not in SOURCES:
                raise AttributeError(no_such_field(name))
            return _read(self._row, SOURCES[name])


Source = Number | Flag | Entries | ByCard
SOURCES: dict[str, Source] = {
    name: hint.__metadata__[0] for name, hint in get_type_hints(Hand, include_extras=True).items()
}


def no_such_field(name: str) -> str:
    return f"hand has no attribute {name!r}; it has {', '.join(SOURCES)}"


def _read(row: Row, source: Source) -> object:
    fields = row.dtype.fields  # type: ignore[attr-defined]
    if isinstance(source, ByCard):
        address = int(row["rules"]) + 8 * (int(row["order_at"]) + source.start)
        return tuple((ctypes.c_int64 * int(row["cards"])).from_address(address))
    if isinstance(source, Flag):
        return source.field in fields and bool(row[source.field] == source.equals)
    if isinstance(source, Number):
        found = source.field if source.field in fields else source.otherwise
        return int(row[found]) if isinstance(found, str) else found
    if source.field not in fields:
        return ()
    entries = row[source.field][source.start : source.start + int(row[source.length])].tolist()
    return tuple(1 << entry for entry in entries) if source.as_sets else tuple(entries)
