"""The derived and the hidden fields of a `TrickGame`. Each writer follows the order of its list."""

from ...engine import features
from ...engine.bits import Bits, ones, write
from ...engine.cards import NO_CARDS, Cards, just, without_lowest
from ...engine.features import write_cards, write_progress, write_ranks
from ...engine.hidden import hidden_card_fields, write_hidden_cards
from ...engine.history import seat_at
from ...engine.jit import compiled, inlined
from ...engine.knowledge import unseen_by
from ...engine.layout import FieldSpec
from ...engine.row import NO_BID, Row, Setup
from ...engine.tricks import stock_card, stock_size

NUMBERS_TOLD = 16
BID_LEVELS = 12
LEAST_NEED, NEEDS = -2, 10
MOST_SLACK = 4


def won_field(setup: Setup) -> FieldSpec:
    sides = setup.num_teams if setup.num_teams > 1 else setup.players
    return FieldSpec("won", (sides, setup.cards), "table", "The cards that each player, or each team, has won")


def tally_fields(setup: Setup) -> list[FieldSpec]:
    return [
        FieldSpec("number", (NUMBERS_TOLD,), "progress", "The hand's number, one-hot; zeros unless a rule reads it"),
        FieldSpec("tricks_won", (setup.players, setup.hand_size), "progress", "Each player's tricks, in unary"),
    ]


def feature_fields(setup: Setup, suits: int) -> list[FieldSpec]:
    players, cards, bids = setup.players, setup.cards, setup.num_bids > 0
    teams = setup.num_teams if 1 < setup.num_teams < players else 0
    needs = f"one-hot from {LEAST_NEED} to {LEAST_NEED + NEEDS - 1}"
    return [
        won_field(setup),
        FieldSpec("passed", (cards * (setup.pass_cards > 0),), "table", "The observer's picks that are still unplayed"),
        *features.card_fields(setup),
        FieldSpec("led", (suits,), "suits", "The led suit"),
        FieldSpec("trump", (suits,), "suits", "The trump suit"),
        FieldSpec("lacks", (players - 1, suits), "suits", "Suits of which each other player can hold no unseen card"),
        *features.rank_fields(setup),
        *features.progress_fields(setup),
        FieldSpec("phase", (3,), "progress", "Playing, passing or bidding"),
        *tally_fields(setup),
        FieldSpec("bid_levels", (players * bids, BID_LEVELS), "progress", "Each bid plus 1, in unary"),
        FieldSpec("tricks_needed", (players * bids, NEEDS), "progress", f"Each bid less its bidder's tricks, {needs}"),
        FieldSpec("team_needs", (teams * bids, NEEDS), "progress", "The same for each team"),
        FieldSpec(
            "bid_slack",
            (2 * MOST_SLACK * bids,),
            "progress",
            f"The tricks left, less those that are needed, plus {MOST_SLACK}, in unary",
        ),
    ]


def hidden_fields(setup: Setup) -> list[FieldSpec]:
    passers = (setup.players - 1) * (setup.pass_cards > 0)
    return [
        *hidden_card_fields(setup),
        FieldSpec("other_passes", (passers, setup.cards), "hidden", "The other players' picks"),
        FieldSpec("stock", (setup.cards * (setup.hidden_stock > 0),), "hidden", "The cards that are never turned up"),
    ]


@inlined
def _sides(game: Row) -> int:
    """A side is a pair or a single player. In a cooperative game it matters who did what, so each player is one."""
    return game.num_teams if game.num_teams > 1 else game.players


@inlined
def _partners_place(game: Row, side: int) -> int:
    """A single player is their own partner."""
    return side + _sides(game) if _sides(game) < game.players else side


@inlined
def write_won(game: Row, observer: int, out: Bits, at: int) -> int:
    for side in range(_sides(game)):
        seat, partner = seat_at(game, observer, side), seat_at(game, observer, _partners_place(game, side))
        at = write(out, at, game.won[seat] | game.won[partner], game.cards)
    return at


@inlined
def write_tally(game: Row, observer: int, phases: int, out: Bits, at: int) -> int:
    """The phase, and then the `tally_fields`."""
    number = just(min(game.number_told, NUMBERS_TOLD - 1)) if game.reads_number else 0
    at = write(out, at, just(game.phase) | number << phases, phases + NUMBERS_TOLD)
    tricks_won = 0
    for place in range(game.players):
        tricks_won |= ones(game.tricks_won[seat_at(game, observer, place)]) << (place * game.hand_size)
    return write(out, at, tricks_won, game.players * game.hand_size)


@inlined
def write_features(game: Row, observer: int, out: Bits, at: int) -> int:
    cards, unseen = game.cards, unseen_by(game, observer)
    at = write_won(game, observer, out, at)
    if game.pass_cards:
        at = write(out, at, game.passed[observer] & ~game.played, cards)
    at = write_cards(game, cards, observer, unseen, out, at)

    at = write_suits(game, game.led, out, at)
    at = write_suits(game, game.trump, out, at)
    for place in range(1, game.players):
        at = write_suits(game, unseen & ~game.lacks[seat_at(game, observer, place)], out, at, absent=True)
    at = write_ranks(game, cards, observer, unseen, out, at)

    at = write_progress(game, observer, out, at)
    at = write_tally(game, observer, 3, out, at)
    return _write_bids(game, observer, out, at) if game.num_bids else at


@inlined
def write_suits(game: Row, cards: Cards, out: Bits, at: int, absent: bool = False) -> int:
    """A flag for each suit of which the set has a card or, with `absent`, has none."""
    flags, number, first, suits = 0, 0, 1, game.suits
    while suits:
        end = 2 * (suits & -suits)
        flags |= ((cards & (end - first) == 0) == absent) << number
        number, first, suits = number + 1, end, without_lowest(suits)
    return write(out, at, flags, number)


@inlined
def _write_bids(game: Row, observer: int, out: Bits, at: int) -> int:
    levels = needs = team_needs = 0
    for place in range(game.players):
        seat = seat_at(game, observer, place)
        levels |= ones(min(game.bids[seat] + 1, BID_LEVELS)) << (place * BID_LEVELS)
        needs |= (_need_flag(_need(game, seat)) if game.bids[seat] != NO_BID else 0) << (place * NEEDS)
    slack = game.hand_size - game.tricks_done
    for team in range(_sides(game)):
        seat, partner = seat_at(game, observer, team), seat_at(game, observer, _partners_place(game, team))
        need = _need(game, seat) + (_need(game, partner) if partner != seat else 0)
        team_needs |= _need_flag(need) << (team * NEEDS)
        slack -= max(need, 0)
    at = write(out, at, levels, game.players * BID_LEVELS)
    at = write(out, at, needs, game.players * NEEDS)
    if _sides(game) < game.players:
        at = write(out, at, team_needs, game.num_teams * NEEDS)
    return write(out, at, ones(max(slack + MOST_SLACK, 0)), 2 * MOST_SLACK)


@inlined
def _need(game: Row, seat: int) -> int:
    return max(game.bids[seat], 0) - game.tricks_won[seat]


@inlined
def _need_flag(need: int) -> int:
    return just(min(max(need - LEAST_NEED, 0), NEEDS - 1))


@compiled
def write_hidden(game: Row, viewer: int, out: Bits, at: int) -> int:
    at = write_hidden_cards(game, viewer, unseen_by(game, viewer), out, at)
    if game.pass_cards:
        for place in range(1, game.players):
            at = write(out, at, game.passed[seat_at(game, viewer, place)], game.cards)
    stock = NO_CARDS
    for depth in range(game.opening, stock_size(game)):
        stock |= just(stock_card(game, depth))
    return write(out, at, stock, game.cards) if stock else at
