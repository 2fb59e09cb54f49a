"""The first part of every observation: all that the observer has seen, and nothing derived from it."""

from .bits import Bits, assume, ones, read, write
from .cards import NO_CARDS, count, just, lowest, without_lowest
from .jit import compiled, inlined
from .layout import FieldSpec
from .row import Row, Setup
from .tricks import stock_card, stock_size

TOTAL_BITS = 18
HANDS_LEFT_BITS = 7


def history_fields(setup: Setup) -> list[FieldSpec]:
    seats, cards, tricks = setup.seats, setup.cards, setup.hand_size
    reveals = 1 + setup.face_down if setup.opening + setup.face_down else 0
    return [
        FieldSpec(
            "totals",
            (seats, TOTAL_BITS),
            "totals",
            "Each seat's total in score units: two's complement, lowest bit first",
        ),
        FieldSpec(
            "hands_left",
            (HANDS_LEFT_BITS,),
            "totals",
            "Hands left, this one included, lowest bit first; 0 after the game",
        ),
        FieldSpec("played_in", (tricks, cards), "order", "The cards of each trick"),
        FieldSpec("leaders", (tricks, seats), "order", "Who led each trick, or is about to"),
        FieldSpec(
            "turned_up", (reveals, cards), "order", "The stock cards that start face up, then each one turned up since"
        ),
        FieldSpec("dealer", (setup.players,), "position", "Who dealt"),
        FieldSpec("hand", (cards,), "position", "The observer's cards"),
        FieldSpec("played_by", (seats, cards), "position", "The cards that each seat has played this hand"),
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
    for place in range(game.seats):
        at = write(out, at, game.totals[seat_at(game, observer, place)], TOTAL_BITS)
    at = write(out, at, game.hands_left, HANDS_LEFT_BITS)
    for trick in range(game.hand_size):
        at = write(out, at, game.tricks[trick], game.cards)
    at = write(out, at, _leader_flags(game, observer), game.hand_size * game.seats)
    if stock_size(game):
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
    for depth in range(game.opening, stock_size(game)):
        at = write(out, at, just(stock_card(game, depth)) if depth < count(game.face_up) else NO_CARDS, game.cards)
    return at


@compiled
def read_history(observation: Bits, seen: Row) -> None:
    """Copy the history into a row, with the observer as player 0. The rules have not been applied to that row."""
    at = 0
    for seat in range(seen.seats):
        total = read(observation, at, TOTAL_BITS)
        seen.totals[seat] = total - (total >> (TOTAL_BITS - 1) << TOTAL_BITS)
        at += TOTAL_BITS
    seen.hands_left = read(observation, at, HANDS_LEFT_BITS)
    at += HANDS_LEFT_BITS
    for trick in range(seen.hand_size):
        seen.tricks[trick] = read(observation, at, seen.cards)
        at += seen.cards
    at += seen.hand_size * seen.seats  # the leaders follow from the rules
    seen.face_up = NO_CARDS
    if stock_size(seen):
        for _ in range(1 + stock_size(seen) - seen.opening):
            _add_to_stock(seen, read(observation, at, seen.cards))
            at += seen.cards
    seen.dealer = min(lowest(read(observation, at, seen.players)), seen.players - 1)
    at += seen.players
    seen.hands[0] = read(observation, at, seen.cards)
    for seat in range(seen.seats):
        at += seen.cards
        seen.played_by[seat] = read(observation, at, seen.cards)


@inlined
def _add_to_stock(seen: Row, cards: int) -> None:
    while cards and count(seen.face_up) < stock_size(seen):
        seen.deal[seen.players * seen.hand_size + count(seen.face_up)] = lowest(cards)
        seen.face_up |= just(lowest(cards))
        cards = without_lowest(cards)
