"""The derived fields of a GREEM observation. Each writer follows the order of its list."""

from ...engine import features
from ...engine.bits import Bits, ones, write
from ...engine.cards import NO_CARDS, just, lowest
from ...engine.features import write_cards, write_progress, write_ranks, write_suits
from ...engine.hidden import hidden_card_fields, write_hidden_cards
from ...engine.history import seat_at
from ...engine.jit import compiled, inlined
from ...engine.knowledge import unseen_by
from ...engine.layout import FieldSpec
from ...engine.ranks import lengths
from ...engine.row import Row, Setup
from ...engine.tricks import current_trick, stock_card, stock_size
from .forecast import likely_worths, pile_worth
from .rules import CARDS, PLACE_POINTS, SUITS, TWELFTHS, assume_the_deck, suit_worth

STEPS_A_POINT = 3
STAKE_STEPS = 12


def feature_fields(setup: Setup) -> list[FieldSpec]:
    return [
        *features.card_fields(setup),
        *features.suit_fields(setup),
        *features.rank_fields(setup),
        FieldSpec("piles", (setup.seats, CARDS), "ranks", "How many cards each player has won, in unary"),
        FieldSpec("scoring_lengths", (CARDS,), "ranks", "How many Scoring Deck cards are face up, in unary"),
        FieldSpec(
            "likely_worth", (CARDS,), "ranks", "A forecast of a card's worth: thirds of a point over -1, in unary"
        ),
        *features.progress_fields(setup),
        FieldSpec("stake", (STAKE_STEPS,), "progress", "The trick's forecast as it stands: points over -3, in unary"),
    ]


def hidden_fields(setup: Setup) -> list[FieldSpec]:
    return [
        *hidden_card_fields(setup),
        FieldSpec("final_worth", (CARDS,), "hidden_ranks", "A card's true worth, coded as the forecast is"),
    ]


@inlined
def _worth_code(suit: int, points: float) -> int:
    return ones(int(STEPS_A_POINT * (points - PLACE_POINTS[-1]) + 0.5)) << lowest(suit)


@inlined
def write_features(game: Row, observer: int, out: Bits, at: int) -> int:
    assume_the_deck(game)
    worths, unseen, forecast = likely_worths(game, observer), unseen_by(game, observer), NO_CARDS
    at = write_cards(game, CARDS, observer, unseen, out, at)
    at = write_suits(game, CARDS, observer, out, at)
    at = write_ranks(game, CARDS, observer, unseen, out, at)
    for place in range(game.seats):
        at = write(out, at, lengths(game.suits, game.won[seat_at(game, observer, place)]), CARDS)
    at = write(out, at, lengths(game.suits, game.face_up), CARDS)
    for index, suit in enumerate(SUITS):
        forecast |= _worth_code(suit, worths[index])
    at = write(out, at, forecast, CARDS)
    at = write_progress(game, observer, out, at)
    return write(out, at, ones(int(pile_worth(worths, current_trick(game)) + 3.5)), STAKE_STEPS)


@compiled
def write_hidden(game: Row, viewer: int, out: Bits, at: int) -> int:
    at = write_hidden_cards(game, viewer, unseen_by(game, viewer), out, at)
    scoring_deck = truth = NO_CARDS
    for depth in range(stock_size(game)):
        scoring_deck |= just(stock_card(game, depth))
    for suit in SUITS:
        truth |= _worth_code(suit, suit_worth(scoring_deck, suit) / TWELFTHS)
    return write(out, at, truth, CARDS)
