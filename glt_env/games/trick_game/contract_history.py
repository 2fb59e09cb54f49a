"""All that a player of a game with contracts has seen: the calls, their own exchange, shown cards and the tricks."""

from ...engine.bits import Bits, ones, read, write
from ...engine.cards import NO_CARDS, count, just, lowest, without_lowest
from ...engine.contracts.auction import code_bits, code_size, num_plain
from ...engine.history import seat_at
from ...engine.jit import compiled, inlined
from ...engine.layout import FieldSpec
from ...engine.row import NOBODY, Row, Setup
from .history import bit_length, play_fields, read_picks, read_play, write_picks, write_play

TOTAL_BITS = 25
"""Enough for the most hands at the highest score."""


def history_fields(setup: Setup) -> list[FieldSpec]:
    cards, widow, rising = setup.cards, setup.widow, setup.num_rising
    code = (rising + 1, setup.most_in_a_row, (setup.num_bids - rising).bit_length())
    plain = "The other calls in order, before any rising one and after each: the id plus 1, lowest bit first"
    return [
        *play_fields(setup, TOTAL_BITS),
        FieldSpec("dealers_card", (cards * setup.shows_dealers_card,), "order", "The dealer's card that was turned up"),
        FieldSpec("shown", (cards,), "position", "The cards that everyone has seen in a hand, played or not"),
        FieldSpec("taken", (cards * (widow > 0),), "passing", "The widow, if the observer picked it up"),
        FieldSpec("discards_made", (widow,), "passing", "Anyone's discards so far, in unary"),
        FieldSpec(
            "discard_number", (widow.bit_length(), cards), "passing", "The observer's discards, from 1, in binary"
        ),
        FieldSpec("rising_calls", (setup.players, rising), "bidding", "The rising calls that each player has made"),
        FieldSpec("calls", code, "bidding", plain),
    ]


@inlined
def write_history(game: Row, observer: int, out: Bits, at: int) -> int:
    at = write_play(game, observer, TOTAL_BITS, out, at)
    if game.shows_dealers_card:
        at = write(out, at, game.turned_up, game.cards)
    at = write(out, at, game.shown, game.cards)
    if game.widow:
        visible = -1 if observer == game.exchanger else NO_CARDS
        at = write(out, at, game.taken & visible, game.cards)
        at = write(out, at, ones(game.picks_made), game.widow)
        at = write_picks(game, 0, game.widow, visible, out, at)
    if game.num_rising:
        for place in range(game.players):
            at = write(out, at, game.called_by[seat_at(game, observer, place)] >> num_plain(game), game.num_rising)
    for first in range(0, code_size(game), 64):
        at = write(out, at, game.call_code[first >> 6], min(code_size(game) - first, 64))
    return at


@compiled
def read_history(observation: Bits, seen: Row) -> None:
    """Copy the history into a row, with the observer as player 0. The rules have not been applied to that row."""
    at = read_play(observation, TOTAL_BITS, seen)
    if seen.shows_dealers_card:
        card = min(lowest(read(observation, at, seen.cards)), seen.cards - 1)
        seen.deal[(seen.dealer + 1) * seen.hand_size - 1] = card
        at += seen.cards
    seen.shown = read(observation, at, seen.cards)
    at += seen.cards
    seen.exchanger, seen.picks_made = NOBODY, 0
    if seen.widow:
        at = _read_exchange(observation, at, seen)
    _read_calls(observation, at, seen)


@inlined
def _read_exchange(observation: Bits, at: int, seen: Row) -> int:
    seen.taken = read(observation, at, seen.cards)
    seen.exchanger = 0 if seen.taken else NOBODY
    cards = seen.taken & ~seen.face_up
    for depth in range(seen.opening, seen.widow):
        seen.deal[seen.players * seen.hand_size + depth] = lowest(cards) if cards else 0
        cards = without_lowest(cards)
    seen.picks_made = count(read(observation, at + seen.cards, seen.widow))
    at += seen.cards + seen.widow
    seen.discards = read_picks(observation, at, seen.widow, seen)
    return at + bit_length(seen.widow) * seen.cards


@inlined
def _read_calls(observation: Bits, at: int, seen: Row) -> None:
    """Only the calls and their order. Who made each follows from the rules."""
    rising, bits = NO_CARDS, code_bits(seen)
    for _ in range(seen.players):
        rising |= read(observation, at, seen.num_rising)
        at += seen.num_rising
    seen.num_calls = 0
    runs = rising << 1 | just(0)
    while runs:
        run, runs = lowest(runs), without_lowest(runs)
        if run:
            _append(seen, num_plain(seen) + run - 1)
        for place in range(seen.most_in_a_row):
            code = read(observation, at + (run * seen.most_in_a_row + place) * bits, bits)
            if not code:
                break
            _append(seen, code - 1)


@inlined
def _append(seen: Row, call: int) -> None:
    seen.calls[seen.num_calls] = call
    seen.num_calls += 1
