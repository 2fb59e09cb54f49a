"""The first part of every observation: all that the observer has seen, and nothing derived from it."""

from .bits import Bits, assume, ones, read, write
from .cards import NO_CARDS, count, just, lowest, without_lowest
from .jit import compiled, inlined
from .layout import FieldSpec
from .row import Row, Setup
from .tricks import stock_card, stock_size

TOTAL_BITS = 18
HANDS_LEFT_BITS = 7


def totals_fields(setup: Setup, bits: int = TOTAL_BITS) -> list[FieldSpec]:
    totals = "Each seat's total in score units: two's complement, lowest bit first"
    hands_left = "Hands left, this one included, lowest bit first; 0 after the game"
    return [
        FieldSpec("totals", (setup.seats, bits), "totals", totals),
        FieldSpec("hands_left", (HANDS_LEFT_BITS,), "totals", hands_left),
    ]


def position_fields(setup: Setup) -> list[FieldSpec]:
    reveals = 1 + setup.face_down if setup.opening + setup.face_down else 0
    turned_up = "The stock cards that start face up, then each one turned up since"
    return [
        FieldSpec("turned_up", (reveals, setup.cards), "order", turned_up),
        FieldSpec("dealer", (setup.players,), "position", "Who dealt"),
        FieldSpec("hand", (setup.cards,), "position", "The observer's cards"),
        FieldSpec("played_by", (setup.seats, setup.cards), "position", "The cards that each seat has played this hand"),
    ]


def history_fields(setup: Setup) -> list[FieldSpec]:
    """The history of a game that is nothing but tricks."""
    return [
        *totals_fields(setup),
        FieldSpec("played_in", (setup.hand_size, setup.cards), "order", "The cards of each trick"),
        FieldSpec("leaders", (setup.hand_size, setup.seats), "order", "Who led each trick, or is about to"),
        *position_fields(setup),
    ]


@inlined
def seat_at(game: Row, observer: int, place: int) -> int:
    """Place 0 is the observer; the other players follow clockwise, and then any seat that the rules play."""
    clockwise = observer + place - (game.players if observer + place >= game.players else 0)
    seat = place if place >= game.players else clockwise
    assume(seat >= 0)
    return seat


@inlined
def place_flag(game: Row, observer: int, seat: int) -> int:
    """The one bit that marks a seat's place; none for a seat of -1."""
    if seat < 0:
        return 0
    if seat >= game.players:
        return 1 << seat
    return 1 << (seat - observer if seat >= observer else seat - observer + game.players)


@inlined
def write_history(game: Row, observer: int, out: Bits, at: int) -> int:
    at = write_totals(game, observer, TOTAL_BITS, out, at)
    for trick in range(game.hand_size):
        at = write(out, at, game.tricks[trick], game.cards)
    at = write(out, at, _leader_flags(game, observer), game.hand_size * game.seats)
    return write_position(game, observer, out, at)


@inlined
def write_totals(game: Row, observer: int, bits: int, out: Bits, at: int) -> int:
    for place in range(game.seats):
        at = write(out, at, game.totals[seat_at(game, observer, place)], bits)
    return write(out, at, game.hands_left, HANDS_LEFT_BITS)


@inlined
def write_position(game: Row, observer: int, out: Bits, at: int) -> int:
    if game.opening + game.face_down:
        at = _write_turned_up(game, out, at)
    at = write(out, at, place_flag(game, observer, game.dealer), game.players)
    at = write(out, at, game.hands[observer], game.cards)
    for place in range(game.seats):
        at = write(out, at, game.played_by[seat_at(game, observer, place)], game.cards)
    return at


@inlined
def _leader_flags(game: Row, observer: int) -> int:
    """The `place_flag` of each trick's leader, in one mask with `seats` bits for each trick."""
    by_seat = first_seats = 0
    for trick in range(game.hand_size):
        by_seat |= (1 << (game.leaders[trick] + 1) >> 1) << (trick * game.seats)  # no bit for a leader of -1
        first_seats |= 1 << (trick * game.seats)
    # Turn the players of every trick at once, so that the observer comes first.
    earlier, players = first_seats * ones(observer), first_seats * ones(game.players)
    moved_down = (by_seat & players & ~earlier) >> observer
    moved_up = (by_seat & earlier) << (game.players - observer)
    return moved_down | moved_up | by_seat & ~players


@inlined
def _write_turned_up(game: Row, out: Bits, at: int) -> int:
    opening = NO_CARDS
    for depth in range(game.opening):
        opening |= just(stock_card(game, depth))
    at = write(out, at, opening, game.cards)
    for depth in range(game.opening, game.opening + game.face_down):
        at = write(out, at, just(stock_card(game, depth)) if depth < count(game.face_up) else NO_CARDS, game.cards)
    return at


@compiled
def read_history(observation: Bits, seen: Row) -> None:
    """Copy the history into a row, with the observer as player 0. The rules have not been applied to that row."""
    at = read_totals(observation, TOTAL_BITS, seen)
    for trick in range(seen.hand_size):
        seen.tricks[trick] = read(observation, at, seen.cards)
        at += seen.cards
    read_position(observation, at + seen.hand_size * seen.seats, seen)  # the leaders follow from the rules


@inlined
def read_totals(observation: Bits, bits: int, seen: Row) -> int:
    at = 0
    for seat in range(seen.seats):
        total = read(observation, at, bits)
        seen.totals[seat] = total - (total >> (bits - 1) << bits)
        at += bits
    seen.hands_left = read(observation, at, HANDS_LEFT_BITS)
    return at + HANDS_LEFT_BITS


@inlined
def read_position(observation: Bits, at: int, seen: Row) -> int:
    seen.face_up = NO_CARDS
    if seen.opening + seen.face_down:
        for _ in range(1 + seen.face_down):
            add_to_stock(seen, read(observation, at, seen.cards))
            at += seen.cards

    seen.dealer = read_place(observation, at, seen.players)
    at += seen.players
    seen.hands[0] = read(observation, at, seen.cards)
    for seat in range(seen.seats):
        at += seen.cards
        seen.played_by[seat] = read(observation, at, seen.cards)
    return at + seen.cards


@inlined
def read_place(observation: Bits, at: int, places: int) -> int:
    """The place of a one-hot field's flag. It is a valid one, whatever the field holds."""
    return min(lowest(read(observation, at, places)), places - 1)


@inlined
def add_to_stock(seen: Row, cards: int) -> None:
    while cards and count(seen.face_up) < stock_size(seen):
        seen.deal[seen.players * seen.hand_size + count(seen.face_up)] = lowest(cards)
        seen.face_up |= just(lowest(cards))
        cards = without_lowest(cards)
