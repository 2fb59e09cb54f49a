"""What each suit is likely to be worth, from the cards that one player has seen."""

import math

from ...engine.cards import Cards, count
from ...engine.jit import compiled, inlined
from ...engine.knowledge import unseen_by
from ...engine.row import Row
from ...engine.tricks import stock_size
from .rules import PLACE_POINTS, RANKS, SUITS

Worths = tuple[float, float, float, float]


@compiled
def likely_worths(game: Row, player: int) -> Worths:
    """Points for a card of each suit, roughly as expected once the whole Scoring Deck is up."""
    unseen = unseen_by(game, player)
    face_down = stock_size(game) - count(game.face_up)
    share = face_down / max(count(unseen), 1)
    lengths = (
        count(game.face_up & SUITS[0]) + share * count(unseen & SUITS[0]),
        count(game.face_up & SUITS[1]) + share * count(unseen & SUITS[1]),
        count(game.face_up & SUITS[2]) + share * count(unseen & SUITS[2]),
        count(game.face_up & SUITS[3]) + share * count(unseen & SUITS[3]),
    )
    # The chance that one suit ends up longer than another, as a straight line in their expected difference.
    slope = 0.5 / max(math.sqrt(face_down), 1.0)
    return _worth(lengths, 0, slope), _worth(lengths, 1, slope), _worth(lengths, 2, slope), _worth(lengths, 3, slope)


@inlined
def _worth(lengths: Worths, suit: int, slope: float) -> float:
    places_lost, chance_last = 0.0, 1.0
    for other in range(len(SUITS)):
        if other != suit:
            behind = min(max(0.5 + slope * (lengths[other] - lengths[suit]), 0.0), 1.0)
            places_lost += behind
            chance_last *= behind
    return PLACE_POINTS[0] - places_lost - chance_last  # each place costs a point, and the last costs two


@inlined
def card_worth(worths: Worths, card: int) -> float:
    return worths[card // RANKS]


@inlined
def pile_worth(worths: Worths, cards: Cards) -> float:
    total = 0.0
    for index, suit in enumerate(SUITS):
        total += worths[index] * count(cards & suit)
    return total
