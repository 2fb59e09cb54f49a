"""The derived fields of a Good Little Tricks observation. The writer follows the order of the list."""

from ...engine import features
from ...engine.bits import Bits, ones, write
from ...engine.cards import NO_CARDS, Cards, Suits, count, highest, lowest, outranked_by, suit_of
from ...engine.features import write_cards, write_progress, write_ranks, write_suits
from ...engine.hidden import write_hidden_cards
from ...engine.history import seat_at
from ...engine.jit import compiled, inlined
from ...engine.layout import FieldSpec
from ...engine.ranks import depths_and_heights, lengths
from ...engine.row import Row, Setup
from ...engine.tricks import left_of
from .rules import DUMMY, SUIT_SIZES, claimed, completed_suits, has_dummy, unplayed

STAKE_COUNTED = 13
MOST_CARDS = sum(SUIT_SIZES)


def feature_fields(setup: Setup) -> list[FieldSpec]:
    cards, dummies = setup.cards, setup.seats - setup.players
    return [
        FieldSpec("dummy_line", (dummies * cards,), "table", "The Dummy's face-up cards"),
        *features.card_fields(setup),
        FieldSpec("dummy_higher", (dummies * cards,), "cards", "The Dummy's line has a higher card of its suit"),
        *features.suit_fields(setup),
        FieldSpec("next_trump", (cards,), "suits", "The smallest suit but trump that has an unplayed card"),
        FieldSpec("claims", (setup.seats, cards), "suits", "The suits that each seat has claimed"),
        FieldSpec("dummy_ends", (dummies * 2, cards), "suits", "The suits of the line's leftmost and rightmost cards"),
        *features.rank_fields(setup),
        FieldSpec("dummy_ranks", (dummies * 3, cards), "ranks", "The depths, heights and lengths of the Dummy's line"),
        *features.progress_fields(setup),
        FieldSpec("can_sweep", (setup.seats,), "progress", "Seats beside which nobody has claimed a suit"),
        FieldSpec("stake", (STAKE_COUNTED,), "progress", "Cards that this trick claims as it stands, in unary"),
        FieldSpec("dummy_on_left", (dummies,), "progress", "The Dummy sits on the observer's left"),
    ]


@inlined
def _rivals(game: Row, observer: int) -> Cards:
    return unplayed(game) & ~game.hands[observer]


@inlined
def _lowest_suit(suits: Suits, cards: Cards) -> Cards:
    return suit_of(suits, lowest(cards)) if cards else NO_CARDS


@inlined
def write_features(game: Row, observer: int, out: Bits, at: int) -> int:
    suits = game.suits
    cards = min(game.cards, MOST_CARDS)  # which tells the compiler that each field takes a single store
    rivals, line = _rivals(game, observer), game.hands[DUMMY]
    if has_dummy(game):
        at = write(out, at, line, cards)

    at = write_cards(game, cards, observer, rivals, out, at)
    if has_dummy(game):
        at = write(out, at, outranked_by(suits, line), cards)

    at = write_suits(game, cards, observer, out, at)
    at = write(out, at, _lowest_suit(suits, unplayed(game) & ~game.trump), cards)
    taken, sweepers = claimed(game), 0
    for place in range(game.seats):
        won = game.won[seat_at(game, observer, place)]
        at = write(out, at, won, cards)
        sweepers |= (won == taken) << place
    if has_dummy(game):
        at = write(out, at, _lowest_suit(suits, line), cards)
        at = write(out, at, suit_of(suits, highest(line)) if line else NO_CARDS, cards)

    at = write_ranks(game, cards, observer, rivals, out, at)
    if has_dummy(game):
        for code in (*depths_and_heights(suits, line, unplayed(game)), lengths(suits, line)):
            at = write(out, at, code, cards)

    at = write_progress(game, observer, out, at)
    at = write(out, at, sweepers, game.seats)
    at = write(out, at, ones(count(completed_suits(game))), STAKE_COUNTED)
    if has_dummy(game):
        at = write(out, at, 1 if left_of(game, observer) == DUMMY else 0, 1)
    return at


@compiled
def write_hidden(game: Row, viewer: int, out: Bits, at: int) -> int:
    return write_hidden_cards(game, viewer, _rivals(game, viewer), out, at)
