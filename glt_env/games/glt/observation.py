"""The derived fields of a Good Little Tricks observation. Each writer follows the order of its list."""

from ..core.bits import Bits, ones, write
from ..core.cards import count, outranked_by, suits_in
from ..core.description import FieldSpec, Setup
from ..core.features import card_fields, suit_flags, trick_fields, write_card_features, write_trick_features
from ..core.history import seat_at
from ..core.jit import compiled, inlined
from ..core.row import Game
from ..core.secrets import secret_fields, write_secrets
from .rules import CARDS, DECK, DUMMY, SUITS, claimed, completed_suits, has_dummy, unplayed

STAKE_COUNTED = 13


def feature_fields(setup: Setup) -> list[FieldSpec]:
    suits, dummies = len(SUITS), setup.seats - setup.players
    return [
        *trick_fields(setup, suits),
        FieldSpec("claims", (setup.seats, suits), "features", "The suits that each seat has claimed"),
        FieldSpec("can_sweep", (setup.seats,), "features", "Seats beside which nobody has claimed a suit"),
        FieldSpec("stake", (STAKE_COUNTED,), "features", "Cards that this trick claims as it stands, in unary"),
        FieldSpec("dummy_line", (dummies * CARDS,), "features", "The Dummy's face-up cards"),
        *card_fields(setup),
        FieldSpec("all_own", (CARDS,), "cards", "No other seat has an unplayed card of its suit"),
        FieldSpec("dummy_suits", (dummies * CARDS,), "cards", "The Dummy's line has a card of its suit"),
        FieldSpec("dummy_higher", (dummies * CARDS,), "cards", "The Dummy's line has a higher card of its suit"),
    ]


def hidden_fields(setup: Setup) -> list[FieldSpec]:
    return secret_fields(setup)


@inlined
def sweepers(game: Game, observer: int) -> int:
    flags = 0
    for place in range(game.seats):
        flags |= (game.won[seat_at(game, observer, place)] == claimed(game)) << place
    return flags


@compiled
def write_features(game: Game, observer: int, out: Bits, at: int) -> int:
    rivals = unplayed(game) & ~game.hands[observer]
    at = write_trick_features(game, SUITS, CARDS, observer, out, at)
    for place in range(game.seats):
        at = write(out, at, suit_flags(SUITS, game.won[seat_at(game, observer, place)]), len(SUITS))
    at = write(out, at, sweepers(game, observer), game.seats)
    at = write(out, at, ones(count(completed_suits(game))), STAKE_COUNTED)
    if has_dummy(game):
        at = write(out, at, game.hands[DUMMY], CARDS)
    at = write_card_features(game, SUITS, CARDS, observer, rivals, out, at)
    at = write(out, at, DECK & ~suits_in(SUITS, rivals), CARDS)
    if has_dummy(game):
        at = write(out, at, suits_in(SUITS, game.hands[DUMMY]), CARDS)
        at = write(out, at, outranked_by(SUITS, game.hands[DUMMY]), CARDS)
    return at


@compiled
def write_hidden(game: Game, viewer: int, out: Bits, at: int) -> int:
    return write_secrets(game, SUITS, viewer, out, at)
