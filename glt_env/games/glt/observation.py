"""The derived fields of a Good Little Tricks observation. The writer follows the order of the list."""

from ..core import features
from ..core.bits import Bits, ones, write
from ..core.cards import NO_CARDS, Cards, count, highest, lowest, outranked_by, suit_of
from ..core.description import FieldSpec, Setup
from ..core.features import write_cards, write_progress, write_ranks, write_suits
from ..core.history import seat_at
from ..core.jit import compiled, inlined
from ..core.ranks import depths_and_heights, lengths
from ..core.row import Game
from ..core.secrets import write_secrets
from ..core.tricks import left_of
from .rules import CARDS, DUMMY, SUITS, claimed, completed_suits, has_dummy, unplayed

STAKE_COUNTED = 13


def feature_fields(setup: Setup) -> list[FieldSpec]:
    dummies = setup.seats - setup.players
    return [
        FieldSpec("dummy_line", (dummies * CARDS,), "table", "The Dummy's face-up cards"),
        *features.card_fields(setup),
        FieldSpec("dummy_higher", (dummies * CARDS,), "cards", "The Dummy's line has a higher card of its suit"),
        *features.suit_fields(setup),
        FieldSpec("next_trump", (CARDS,), "suits", "The smallest suit but trump that has an unplayed card"),
        FieldSpec("claims", (setup.seats, CARDS), "suits", "The suits that each seat has claimed"),
        FieldSpec("dummy_ends", (dummies * 2, CARDS), "suits", "The suits of the line's leftmost and rightmost cards"),
        *features.rank_fields(setup),
        FieldSpec("dummy_ranks", (dummies * 3, CARDS), "ranks", "The depths, heights and lengths of the Dummy's line"),
        *features.progress_fields(setup),
        FieldSpec("can_sweep", (setup.seats,), "progress", "Seats beside which nobody has claimed a suit"),
        FieldSpec("stake", (STAKE_COUNTED,), "progress", "Cards that this trick claims as it stands, in unary"),
        FieldSpec("dummy_on_left", (dummies,), "progress", "The Dummy sits on the observer's left"),
    ]


@inlined
def _rivals(game: Game, observer: int) -> Cards:
    return int(unplayed(game) & ~game.hands[observer])


@inlined
def _lowest_suit(cards: Cards) -> Cards:
    return suit_of(SUITS, lowest(cards)) if cards else NO_CARDS


@compiled
def write_features(game: Game, observer: int, out: Bits, at: int) -> int:
    rivals, line, taken, sweepers = _rivals(game, observer), game.hands[DUMMY], claimed(game), 0
    if has_dummy(game):
        at = write(out, at, line, CARDS)

    at = write_cards(game, SUITS, CARDS, observer, rivals, out, at)
    if has_dummy(game):
        at = write(out, at, outranked_by(SUITS, line), CARDS)

    at = write_suits(game, CARDS, observer, out, at)
    at = write(out, at, _lowest_suit(unplayed(game) & ~game.trump), CARDS)
    for place in range(game.seats):
        won = game.won[seat_at(game, observer, place)]
        at = write(out, at, won, CARDS)
        sweepers |= (won == taken) << place
    if has_dummy(game):
        at = write(out, at, _lowest_suit(line), CARDS)
        at = write(out, at, suit_of(SUITS, highest(line)) if line else NO_CARDS, CARDS)

    at = write_ranks(game, SUITS, CARDS, observer, rivals, out, at)
    if has_dummy(game):
        for code in (*depths_and_heights(SUITS, line, unplayed(game)), lengths(SUITS, line)):
            at = write(out, at, code, CARDS)

    at = write_progress(game, observer, out, at)
    at = write(out, at, sweepers, game.seats)
    at = write(out, at, ones(count(completed_suits(game))), STAKE_COUNTED)
    if has_dummy(game):
        at = write(out, at, 1 if left_of(game, observer) == DUMMY else 0, 1)
    return at


@compiled
def write_hidden(game: Game, viewer: int, out: Bits, at: int) -> int:
    return write_secrets(game, SUITS, viewer, _rivals(game, viewer), out, at)
