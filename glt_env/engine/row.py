"""A game is one fixed-size row of integers, so a copy of the row is a copy of the game."""

from typing import Annotated, Any, NamedTuple, Protocol, get_type_hints, overload

import numpy as np
from numpy.typing import NDArray

MAX_SEATS = 5
MAX_TRICKS = 17
MAX_CARDS = 52
MAX_BIDS = 60
MAX_PASS_CYCLE = 16
MAX_CALLS = 360
"""In one auction. Bridge's longest has 319."""
CALL_CODE_WORDS = 18

REWARDS = ("margin", "points", "win")
MARGIN, POINTS, WIN = range(3)
PLAYING, PASSING, BIDDING, DISCARDING = range(4)
NO_CARD = NO_BID = NO_CHOICE = NOBODY = -1


class Setup(NamedTuple):
    """How one table of a game is laid out. A row has a copy of whatever compiled code needs."""

    game_id: int
    players: int
    seats: int
    num_teams: int
    """Seats that lie a multiple of this apart are partners. Without teams, it is the number of players."""
    cards: int
    hand_size: int
    opening: int
    """Stock cards that start face up, in no order."""
    num_hands: int
    score_sign: int
    """What to multiply a score by, so that higher is better."""
    lowest_score: int
    highest_score: int
    worst_margin: int
    """A lower bound on one hand's `margin` reward."""
    score_unit: int = 1
    """Scores are kept as whole numbers of 1 / score_unit points, so that totals compare exactly."""
    switches: int = 0
    """A bit for each optional rule that is in force. The game's own code gives the bits their meanings."""
    hidden_stock: int = 0
    """Stock cards that are never turned up, and so have no order."""
    fixed_trump: int = 0
    opening_card: int = NO_CARD
    num_bids: int = 0
    """The different bids or calls."""
    pass_cards: int = 0
    pass_cycle: tuple[int, ...] = ()
    """How many seats to the left the cards go, hand by hand."""
    cycle: int = 256
    """After this many hands, the number that the rules are told starts again from 0."""
    num_rising: int = 0
    """How many of the calls, the last ones, must each be higher than the one before."""
    most_in_a_row: int = 0
    """The longest run of the other calls."""
    num_orders: int = 0
    widow: int = 0
    """How many cards from the top of the stock a player may pick up."""
    shows_dealers_card: bool = False

    @property
    def most_calls(self) -> int:
        """In one hand."""
        if self.most_in_a_row:
            return self.num_rising + (self.num_rising + 1) * self.most_in_a_row
        return self.players if self.num_bids else 0

    @property
    def most_choices(self) -> int:
        """In one turn."""
        return max(self.hand_size + self.widow, self.num_bids)

    @property
    def face_down(self) -> int:
        """Stock cards that the rules turn up one at a time."""
        return self.cards - self.players * self.hand_size - self.opening - self.hidden_stock

    @property
    def actions(self) -> int:
        """The cards, and then the bids."""
        return self.cards + self.num_bids

    @property
    def worst_score(self) -> int:
        """A lower bound on one hand's `points` reward."""
        return self.lowest_score if self.score_sign > 0 else -self.highest_score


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
_Int16 = Annotated[int, np.int16]
_Int32 = Annotated[int, np.int32]
_Address = Annotated[int, np.int64]
_Flag = Annotated[bool, np.bool_]
_Uint64 = Annotated[np.uint64, np.uint64]
_Cards = Annotated[int, np.int64]
_CardsBySeat = Annotated[Entries, (np.int64, MAX_SEATS)]
_Int8BySeat = Annotated[Entries, (np.int8, MAX_SEATS)]


class Row(Protocol):
    """One row, as compiled code sees it. This class is for the type checker, and the row types are made from it.

    Seats are the real players, then any seat that the rules play. Sets of cards are 64-bit masks. The simpler kinds of
    game have shorter rows, which stop where a comment below says.
    """

    # The trick in progress.
    legal: _Cards  # the choices of the seat on turn: cards or, in the bidding, bids
    trump: _Cards  # the whole trump suit, or no cards
    led: _Cards  # the whole led suit, or no cards before the lead
    turn: _Int8  # who chooses
    best_card: _Int8
    best_seat: _Int8
    tricks_done: _Int8
    num_tricks: _Int8  # in this hand: the hand size, unless it has ended early
    phase: _Int8
    first_action: _Int8  # a choice plus this is its action

    # The table, which never changes. `Setup` describes most of these.
    game_id: _Int8
    players: _Int8
    seats: _Int8
    cards: _Int8
    hand_size: _Int8
    opening: _Int8
    face_down: _Int8
    actions: _Int8
    num_bids: _Int8
    num_teams: _Int8
    num_hands: _Int8
    reward: _Int8
    switches: _Int8
    score_sign: _Int8
    score_unit: _Int8
    suits: _Cards  # the highest card of each suit
    worst_score: _Int32  # bounds on one hand's reward, in points
    worst_margin: _Int32
    play_to: _Int32  # or 0

    # The hand.
    played: _Cards
    face_up: _Cards  # the stock cards turned up so far
    shown: _Cards  # the cards that everyone has seen in a player's hand, played since or not
    hands: _CardsBySeat
    played_by: _CardsBySeat
    won: _CardsBySeat
    lacks: _CardsBySeat  # cards that a player's own plays show they cannot hold
    tricks: Annotated[Entries, (np.int64, MAX_TRICKS)]
    leaders: Annotated[Entries, (np.int8, MAX_TRICKS + 1)]  # so `leaders[t + 1]` took trick t
    deal: Annotated[Entries, (np.int8, MAX_CARDS)]  # the players' hands, then the stock from the top

    # The game.
    dealer: _Int8
    hands_done: _Int8
    hidden_seats: _Int8  # a bit for each player whose cards this row does not know
    number: _Int16  # the hand's, which counts from the first hand's and not always from 0
    hands_left: _Int8  # counts the hand in progress, so zero means game over
    totals: Annotated[Entries, (np.int32, MAX_SEATS)]
    chosen_deals: _Int8  # how many of the first hands the user dealt
    unseeded: _Flag  # nobody chose the seed, so a reset draws a new one
    seed: _Uint64
    episode: _Uint64  # games started since the seed was set
    stream: _Uint64

    # Only a `TrickGame` uses these, but the code that deals worlds to every game mentions them.
    reads_number: _Flag  # a rule reads the hand's number
    misread: _Flag  # plays have been known to mislead, so `lacks` is not to be relied on
    number_told: _Int16  # the hand's number within its cycle
    num_calls: _Int16
    pass_cards: _Int8
    cycle_length: _Int8
    pass_offset: _Int8
    picks_made: _Int8  # the cards that all the players have picked so far, to pass or to discard
    opener: _Int8  # who holds the opening card, which a row with hidden hands cannot work out
    bids: _Int8BySeat
    passed: _CardsBySeat
    pass_cycle: Annotated[Entries, (np.int8, MAX_PASS_CYCLE)]
    picks: Annotated[Entries, (np.int8, MAX_CARDS)]  # each player's `pass_cards` or the discards, in order of picking

    # SPECIALISED_ROW stops here. The table of a `TrickGame`:
    rules: _Address  # of its rulebook, which `rule_calls.py` describes
    deck: _Cards
    fixed_trump: _Cards
    lowest_score: _Int32
    highest_score: _Int32
    cycle: _Int16
    written_rules: _Int8  # a bit for each rule that the game has written for itself
    must_if_able: _Flag  # its `legal_cards` is known to have that form
    compares: _Flag  # each answer of a compiled rule is put to Python too
    opening_card: _Int8

    # Its hand.
    order_at: _Int16  # where the rulebook has the cards' present order
    winning: _Int8
    tricks_won: _Int8BySeat
    beating: _Cards
    answer: Annotated[int, np.int64]  # what a rule gave in Python
    trick_numbers: Annotated[Entries, (np.int64, MAX_TRICKS.bit_length())]  # set b: played in a trick with bit b set
    scores: Annotated[Entries, (np.int32, MAX_SEATS)]

    # TRICK_GAME_ROW stops here. The table of a game with contracts:
    num_rising: _Int8
    num_orders: _Int8
    widow: _Int8
    shows_dealers_card: _Flag
    most_in_a_row: _Int16

    # Its hand. A seat is NOBODY until the rules name one.
    in_a_row: _Int16  # the calls since the last rising one
    mover: _Int8  # whose card is due: the player on turn, or the dummy
    order: _Int8  # which of the game's own orders was chosen, or -1
    declarer: _Int8
    dummy: _Int8
    sits_out: _Int8
    open_seat: _Int8  # whose whole hand is face up
    exchanger: _Int8  # who picked up the widow
    picked_up: _Flag
    turned_up: _Cards  # from the stock or from the dealer's hand
    to_be_shown: _Cards  # `shown` as it will be later, which a row with hidden hands cannot work out
    taken: _Cards  # the widow, once it is picked up
    discards: _Cards
    discards_told: _Cards  # as much of them as the rule that is being asked may know
    offered: _Cards  # the calls that the player on turn may make
    called: _Cards
    called_by: _CardsBySeat
    call_code: Annotated[Entries, (np.int64, CALL_CODE_WORDS)]  # the auction as the observation has it
    calls: Annotated[Entries, (np.int8, MAX_CALLS)]
    callers: Annotated[Entries, (np.int8, MAX_CALLS)]

    # Python code reads and writes the fields of a NumPy row by name.
    def __getitem__(self, field: str, /) -> Any: ...
    def __setitem__(self, field: str, value: object, /) -> None: ...


def _row_type(last: str, **lengths: int) -> np.dtype[np.void]:
    """The fields of `Row` up to one, with other lengths for some of its arrays."""
    fields: list[tuple[Any, ...]] = []
    for name, hint in get_type_hints(Row, include_extras=True).items():
        stored = hint.__metadata__[0]
        fields.append(
            (name, stored[0], (lengths.get(name, stored[1]),)) if isinstance(stored, tuple) else (name, stored)
        )
        if name == last:
            break
    return np.dtype(fields, align=True)


# Numba compiles a kernel apart for each of these types, so no kind of game waits for another's code.
SPECIALISED_ROW = _row_type("picks", tricks=13, pass_cycle=1, picks=1)
"""For a game whose rules are compiled into the kernels. It is the shortest, since search and the solvers copy many."""
TRICK_GAME_ROW = _row_type("scores")
"""For a `TrickGame` that is a pass, a round of bids and tricks."""
CONTRACT_ROW = _row_type("callers", pass_cycle=1, picks=MAX_TRICKS)
"""For any other `TrickGame`: one with an auction, orders of its own, a widow or a shown card."""

Rows = NDArray[np.void]
"""An array of one of those types."""


def legal_actions(game: Row) -> list[int]:
    """For Python code. Compiled code works with the choices in `legal`."""
    legal, first = int(game["legal"]), int(game["first_action"])
    return [first + choice for choice in range(legal.bit_length()) if legal >> choice & 1]
