"""The derived fields of a GREEM observation. Each writer follows the order of its list."""

from ..core.bits import Bits, ones, write
from ..core.cards import NO_CARDS, just
from ..core.description import FieldSpec, Setup
from ..core.features import card_fields, suit_lengths, trick_fields, write_card_features, write_trick_features
from ..core.history import seat_at
from ..core.jit import compiled, inlined
from ..core.knowledge import unseen_by
from ..core.row import Game
from ..core.secrets import secret_fields, write_secrets
from ..core.tricks import current_trick, stock_card, stock_size
from .forecast import likely_worths, pile_worth
from .rules import CARDS, PLACE_POINTS, SUITS, TWELFTHS, suit_worth

WORTH_STEPS = 8
WORTH_BANDS = (0.5, 1.25, 1.75, 2.5)
STAKE_STEPS = 12


def feature_fields(setup: Setup) -> list[FieldSpec]:
    suits = len(SUITS)
    return [
        *trick_fields(setup, suits),
        FieldSpec("piles", (setup.seats, CARDS), "features", "The cards that each player has won of each suit, in unary"),
        FieldSpec("scoring_lengths", (CARDS,), "features", "Face-up Scoring Deck cards of each suit, in unary"),
        FieldSpec("likely_worth", (suits, WORTH_STEPS), "features", "Each suit's forecast: half points over -1, in unary"),
        FieldSpec("stake", (STAKE_STEPS,), "features", "The trick's forecast as it stands: points over -3, in unary"),
        *card_fields(setup),
        FieldSpec(
            "worth_band",
            (len(WORTH_BANDS), CARDS),
            "cards",
            f"Its suit's forecast is over {', '.join(map(str, WORTH_BANDS))} points",
        ),
    ]


def hidden_fields(setup: Setup) -> list[FieldSpec]:
    return [
        *secret_fields(setup),
        FieldSpec("final_worth", (len(SUITS), WORTH_STEPS), "hidden", "Each suit's true worth, coded as the forecast is"),
    ]


@inlined
def _write_worth(out: Bits, at: int, points: float) -> int:
    return write(out, at, ones(int(2 * (points - PLACE_POINTS[-1]) + 0.5)), WORTH_STEPS)


@compiled
def write_features(game: Game, observer: int, out: Bits, at: int) -> int:
    worths = likely_worths(game, observer)
    at = write_trick_features(game, SUITS, CARDS, observer, out, at)
    for place in range(game.seats):
        at = write(out, at, suit_lengths(SUITS, game.won[seat_at(game, observer, place)]), CARDS)
    at = write(out, at, suit_lengths(SUITS, game.face_up), CARDS)
    for worth in worths:
        at = _write_worth(out, at, worth)
    at = write(out, at, ones(int(pile_worth(worths, current_trick(game)) + 3.5)), STAKE_STEPS)
    at = write_card_features(game, SUITS, CARDS, observer, unseen_by(game, observer), out, at)
    for band in WORTH_BANDS:
        cards = NO_CARDS
        for index, suit in enumerate(SUITS):
            cards |= suit if worths[index] > band else NO_CARDS
        at = write(out, at, cards, CARDS)
    return at


@compiled
def write_hidden(game: Game, viewer: int, out: Bits, at: int) -> int:
    at = write_secrets(game, SUITS, viewer, out, at)
    scoring_deck = NO_CARDS
    for depth in range(stock_size(game)):
        scoring_deck |= just(stock_card(game, depth))
    for suit in SUITS:
        at = _write_worth(out, at, suit_worth(scoring_deck, suit) / TWELFTHS)
    return at
