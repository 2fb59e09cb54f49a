"""A game is one fixed-size row of integers, so a copy of the row is a copy of the game."""

from typing import Annotated, Any, NamedTuple, Protocol, get_type_hints, overload

import numpy as np
from numpy.typing import NDArray

MAX_SEATS = 5
MAX_TRICKS = 13
MAX_CARDS = 52

REWARDS = ("margin", "points", "win")
MARGIN, POINTS, WIN = range(3)


class Setup(NamedTuple):
    """How one table of a game is laid out. Each field is copied into every row."""

    game_id: int
    players: int
    seats: int
    cards: int
    hand_size: int
    opening: int
    """Stock cards that start face up, in no order. The rules turn up the others one at a time."""
    num_hands: int
    score_sign: int
    """What to multiply a score by, so that higher is better."""
    score_unit: int
    """Scores are kept as whole numbers of 1 / score_unit points, so that totals compare exactly."""
    worst_score: int
    """A lower bound on one hand's `points` reward."""
    worst_margin: int
    """A lower bound on one hand's `margin` reward."""
    switches: int
    """A bit for each optional rule that is in force. The game's own rules give the bits their meanings."""

    @property
    def face_down(self) -> int:
        return self.cards - self.players * self.hand_size - self.opening


class Entries(Protocol):
    """A short array inside a row."""

    @overload
    def __getitem__(self, index: int, /) -> int: ...
    @overload
    def __getitem__(self, index: slice, /) -> NDArray[np.int64]: ...
    def __setitem__(self, index: int, value: int, /) -> None: ...
    def tolist(self) -> list[int]: ...


# Each field's type for the type checker, and then as it is stored.
_Int8 = Annotated[int, np.int8]
_Int32 = Annotated[int, np.int32]
_Uint64 = Annotated[np.uint64, np.uint64]
_Cards = Annotated[int, np.int64]
_CardsBySeat = Annotated[Entries, (np.int64, MAX_SEATS)]


class Row(Protocol):
    """One row, as compiled code sees it. This class is for the type checker, and `ROW` is made from it.

    Seats are the real players, then any seat that the rules play. Sets of cards are 64-bit masks.
    """

    # The trick in progress.
    legal: _Cards  # what the seat on turn may play
    trump: _Cards  # the whole trump suit, or no cards
    led: _Cards  # the whole led suit, or no cards before the lead
    turn: _Int8
    best_card: _Int8
    best_seat: _Int8
    tricks_done: _Int8

    # The table, which never changes. `Setup` describes most of these.
    game_id: _Int8
    players: _Int8
    seats: _Int8
    cards: _Int8
    hand_size: _Int8
    opening: _Int8  # stock cards that start face up
    num_hands: _Int8
    reward: _Int8
    switches: _Int8  # a bit for each of the game's optional rules that is in force
    score_sign: _Int8
    score_unit: _Int8
    suits: _Cards  # the highest card of each suit
    worst_score: _Int32  # bounds on one hand's reward, in points
    worst_margin: _Int32

    # The hand.
    played: _Cards
    face_up: _Cards  # the stock cards turned up so far
    hands: _CardsBySeat
    played_by: _CardsBySeat
    won: _CardsBySeat
    lacks: _CardsBySeat  # cards that a player's own plays show they cannot hold
    tricks: Annotated[Entries, (np.int64, MAX_TRICKS)]
    leaders: Annotated[Entries, (np.int8, MAX_TRICKS)]
    deal: Annotated[Entries, (np.int8, MAX_CARDS)]  # the players' hands, then the stock from the top

    # The game.
    dealer: _Int8
    hands_done: _Int8
    hands_left: _Int8  # counts the hand in progress, so zero means game over
    totals: Annotated[Entries, (np.int32, MAX_SEATS)]
    chosen_deals: _Int8  # how many of the first hands the user dealt
    unseeded: Annotated[bool, np.bool_]  # nobody chose the seed, so a reset draws a new one
    seed: _Uint64
    episode: _Uint64  # games started since the seed was set
    stream: _Uint64

    # Python code reads and writes the fields of a NumPy row by name.
    def __getitem__(self, field: str, /) -> Any: ...
    def __setitem__(self, field: str, value: object, /) -> None: ...


ROW = np.dtype(
    [(name, hint.__metadata__[0]) for name, hint in get_type_hints(Row, include_extras=True).items()], align=True
)
Rows = NDArray[np.void]
"""An array of `ROW`."""


def with_attributes(games: Rows) -> Row:
    """The first row, with its fields as attributes, so that Python code can call the rules' own functions on it."""
    game: Row = games.view(np.recarray)[0]
    return game
