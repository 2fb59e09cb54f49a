"""All that a player of a `TrickGame` has seen: passes, bids and tricks.

Writing an observation costs in proportion to its length. So the order of play is not a row of cards for each trick, as
it is in `engine/history.py`, but each card's trick number in binary.
"""

from ...engine.bits import Bits, ones, read, write
from ...engine.cards import NO_CARDS, Cards, count, highest, lowest
from ...engine.history import (
    TOTAL_BITS,
    place_flag,
    position_fields,
    read_place,
    read_position,
    read_totals,
    seat_at,
    totals_fields,
    write_position,
    write_totals,
)
from ...engine.jit import compiled, inlined
from ...engine.layout import FieldSpec
from ...engine.passing import received_by, receiver_from
from ...engine.row import NO_BID, NO_CARD, PASSING, PLAYING, Row, Setup

NUMBER_BITS = 8


def play_fields(setup: Setup, total_bits: int) -> list[FieldSpec]:
    """What the history of every `TrickGame` starts with."""
    numbers = ((setup.hand_size - 1).bit_length(), setup.cards)
    return [
        *totals_fields(setup, total_bits),
        FieldSpec("hand_number", (NUMBER_BITS,), "totals", "The hand's number, lowest bit first"),
        *position_fields(setup),
        FieldSpec("trick_number", numbers, "order", "Each played card's trick, from 0, lowest bit first"),
    ]


def history_fields(setup: Setup) -> list[FieldSpec]:
    players, cards, passes = setup.players, setup.cards, setup.pass_cards > 0
    pick_bits, has_opener = setup.pass_cards.bit_length(), setup.opening_card != NO_CARD
    return [
        *play_fields(setup, TOTAL_BITS),
        FieldSpec("first_leader", (players * has_opener,), "order", "Who has the opening card, once play begins"),
        FieldSpec("pass_to", (players * passes,), "passing", "Who gets the observer's pass; they themself if none"),
        FieldSpec("picks_made", (players * setup.pass_cards,), "passing", "Everyone's picks so far, in unary"),
        FieldSpec("pick_number", (pick_bits, cards), "passing", "Each of the observer's picks, from 1, in binary"),
        FieldSpec("received", (cards * passes,), "passing", "The cards that were passed to the observer"),
        FieldSpec("bids", (players, setup.num_bids), "bidding", "Each player's bid, one-hot"),
    ]


@inlined
def bit_length(number: int) -> int:
    return highest(number) + 1


@inlined
def write_play(game: Row, observer: int, total_bits: int, out: Bits, at: int) -> int:
    at = write_totals(game, observer, total_bits, out, at)
    at = write(out, at, game.number, NUMBER_BITS)
    at = write_position(game, observer, out, at)
    for bit in range(bit_length(game.hand_size - 1)):
        at = write(out, at, game.trick_numbers[bit], game.cards)
    return at


@inlined
def write_history(game: Row, observer: int, out: Bits, at: int) -> int:
    at = write_play(game, observer, TOTAL_BITS, out, at)
    if game.opening_card != NO_CARD:
        at = write(out, at, place_flag(game, observer, game.leaders[0]), game.players)
    if game.pass_cards:
        at = _write_pass(game, observer, out, at)
    if game.num_bids:
        for place in range(game.players):
            bid = game.bids[seat_at(game, observer, place)]
            at = write(out, at, 1 << (bid + 1) >> 1, game.num_bids)  # no bit for NO_BID
    return at


@inlined
def _write_pass(game: Row, observer: int, out: Bits, at: int) -> int:
    at = write(out, at, 1 << game.pass_offset, game.players)
    at = write(out, at, ones(game.picks_made), game.players * game.pass_cards)
    at = write_picks(game, observer * game.pass_cards, game.pass_cards, -1, out, at)
    return write(out, at, received_by(game, observer), game.cards)


@inlined
def write_picks(game: Row, first: int, picks: int, visible: Cards, out: Bits, at: int) -> int:
    """The number of each of some of the row's `picks`, with a row of cards for each bit."""
    for bit in range(bit_length(picks)):
        cards = NO_CARDS
        for done in range(picks):
            cards |= ((done + 1) >> bit & 1) << (game.picks[first + done] + 1) >> 1  # no bit for NO_CARD
        at = write(out, at, cards & visible, game.cards)
    return at


@inlined
def read_play(observation: Bits, total_bits: int, seen: Row) -> int:
    at = read_totals(observation, total_bits, seen)
    seen.number = read(observation, at, NUMBER_BITS)
    at = read_position(observation, at + NUMBER_BITS, seen)

    bits = bit_length(seen.hand_size - 1)
    for trick in range(seen.hand_size):
        seen.tricks[trick] = _cards_numbered(observation, at, seen.cards, bits, trick)
    return at + bits * seen.cards


@compiled
def read_history(observation: Bits, seen: Row) -> None:
    """Copy the history into a row, with the observer as player 0. The rules have not been applied to that row."""
    at = read_play(observation, TOTAL_BITS, seen)
    if seen.opening_card != NO_CARD:
        seen.opener = read_place(observation, at, seen.players)
        at += seen.players
    if seen.pass_cards:
        at = _read_pass(observation, at, seen)
    for seat in range(seen.players):
        flags = read(observation, at + seat * seen.num_bids, seen.num_bids)
        seen.bids[seat] = lowest(flags) if flags else NO_BID


@inlined
def _read_pass(observation: Bits, at: int, seen: Row) -> int:
    picks, bits = seen.players * seen.pass_cards, bit_length(seen.pass_cards)
    seen.pass_offset = read_place(observation, at, seen.players)
    seen.picks_made = count(read(observation, at + seen.players, picks))
    seen.phase = PASSING if seen.picks_made < picks else PLAYING
    at += seen.players + picks

    received = read(observation, at + bits * seen.cards, seen.cards)
    for giver in range(seen.players):
        seen.passed[giver] = received if giver and not receiver_from(seen, giver) else NO_CARDS
    for place in range(picks):
        seen.picks[place] = NO_CARD
    seen.passed[0] = read_picks(observation, at, seen.pass_cards, seen)
    return at + (bits + 1) * seen.cards


@inlined
def read_picks(observation: Bits, at: int, picks: int, seen: Row) -> Cards:
    """Fill in the observer's `picks`, and return them as a set."""
    picked = NO_CARDS
    for done in range(picks):
        card = _cards_numbered(observation, at, seen.cards, bit_length(picks), done + 1)
        seen.picks[done] = lowest(card) if card else NO_CARD
        picked |= card
    return picked


@compiled
def _cards_numbered(observation: Bits, at: int, cards: int, bits: int, number: int) -> Cards:
    """The cards that have this number, in a field with a row of cards for each bit."""
    found = ones(cards)
    for bit in range(bits):
        row = read(observation, at + bit * cards, cards)
        found &= row if number >> bit & 1 else ~row
    return found
