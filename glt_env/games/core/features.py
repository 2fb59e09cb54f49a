"""Derived observation fields that suit any trick-taking game. They add no information, and make learning faster."""

import numpy as np

from .bits import Bits, ones, write
from .cards import (
    NO_CARDS,
    Cards,
    Suits,
    above,
    below,
    count,
    just,
    lowest,
    outranked_by,
    outranking,
    without_lowest,
)
from .description import FieldSpec, Setup
from .history import place_flag, seat_at
from .jit import compiled, inlined
from .knowledge import sure_winners, unseen_by
from .row import Game
from .tricks import cards_that_take_the_lead, current_trick

RIVALS_COUNTED = 3
HANDS_COUNTED = 6
_AHEAD = (1, 2, 4, 6, 9, 12, 15, 18, 21, 24, 27, 28, 34, 42, 55, 82)
LEAD_STEPS = np.array([1 - points for points in reversed(_AHEAD)] + list(_AHEAD))
_LONGEST_LEAD = _AHEAD[-1]
_LEAD_CODES = np.array([(1 << int((lead >= LEAD_STEPS).sum())) - 1 for lead in range(-_LONGEST_LEAD, _LONGEST_LEAD + 1)])


def trick_fields(setup: Setup, suits: int) -> list[FieldSpec]:
    seats, cards = setup.seats, setup.cards
    return [
        FieldSpec("turn", (setup.players,), "features", "Who is on turn; nobody after the game"),
        FieldSpec("tricks_done", (setup.hand_size,), "features", "Finished tricks, in unary"),
        FieldSpec("trick_size", (seats,), "features", "Cards in the current trick, one-hot from zero"),
        FieldSpec("best_seat", (seats,), "features", "Who is winning the current trick"),
        FieldSpec("led_suit", (suits,), "features", "The led suit"),
        FieldSpec("trump_suit", (suits,), "features", "The trump suit"),
        FieldSpec("lacks", (setup.players, suits), "features", "Suits that each player's plays show they lack"),
        FieldSpec("trick", (cards,), "features", "The cards of the current trick"),
        FieldSpec("unseen", (cards,), "features", "Cards that the observer has not seen"),
        FieldSpec("hand_lengths", (cards,), "features", "The observer's cards in each suit, in unary"),
        FieldSpec("unseen_lengths", (cards,), "features", "Unseen cards in each suit, in unary"),
        FieldSpec("from_top", (cards,), "features", "x"),
        FieldSpec("from_bottom", (cards,), "features", "x"),
    ]


def card_fields(setup: Setup) -> list[FieldSpec]:
    cards = setup.cards
    return [
        FieldSpec("legal", (cards,), "cards", "The action mask"),
        FieldSpec("takes_lead", (cards,), "cards", "Legal cards that beat the trick so far"),
        FieldSpec("sure_winner", (cards,), "cards", "Legal cards that take the trick however the unseen cards lie"),
        FieldSpec("is_trump", (cards,), "cards", "The trumps"),
        FieldSpec("rivals_above", (RIVALS_COUNTED, cards), "cards", "Row k: more than k live rivals of its suit are higher"),
        FieldSpec("rivals_below", (RIVALS_COUNTED, cards), "cards", "Row k: more than k live rivals of its suit are lower"),
        FieldSpec("own_above", (cards,), "cards", "The observer holds a higher card of its suit"),
        FieldSpec("own_below", (cards,), "cards", "The observer holds a lower card of its suit"),
        FieldSpec("lacked_by", (setup.players - 1, cards), "cards", "Cards that each other player has shown they lack"),
    ]


def race_fields(setup: Setup) -> list[FieldSpec]:
    return [
        FieldSpec("hands_to_go", (HANDS_COUNTED,), "race", f"Hands after this one, in unary up to {HANDS_COUNTED}"),
        FieldSpec(
            "lead",
            (setup.players - 1, len(LEAD_STEPS)),
            "race",
            "The observer's total less each other player's, against a rising scale of thresholds",
        ),
    ]


@inlined
def suit_flags(suits: Suits, cards: Cards) -> int:
    """One bit for each suit of which the set has a card."""
    flags = 0
    for index, suit in enumerate(suits):
        flags |= (cards & suit != 0) << index
    return flags


@inlined
def suit_lengths(suits: Suits, cards: Cards) -> Cards:
    """The set with each suit's cards replaced by that many of its lowest."""
    packed = NO_CARDS
    for suit in suits:
        packed |= ones(count(cards & suit)) << lowest(suit)
    return packed


@inlined
def write_trick_features(game: Game, suits: Suits, cards: int, observer: int, out: Bits, at: int) -> int:
    hand, unseen, trick = game.hands[observer], unseen_by(game, observer), current_trick(game)
    at = write(out, at, place_flag(game, observer, game.turn if game.hands_left else -1), game.players)
    at = write(out, at, ones(game.tricks_done), game.hand_size)
    at = write(out, at, 1 << count(trick), game.seats)
    at = write(out, at, place_flag(game, observer, game.best_seat if trick else -1), game.seats)
    at = write(out, at, suit_flags(suits, game.led), len(suits))
    at = write(out, at, suit_flags(suits, game.trump), len(suits))
    for place in range(game.players):
        at = write(out, at, suit_flags(suits, game.lacks[seat_at(game, observer, place)]), len(suits))
    at = write(out, at, trick, cards)
    at = write(out, at, unseen, cards)
    at = write(out, at, suit_lengths(suits, hand), cards)
    at = write(out, at, suit_lengths(suits, unseen), cards)
    live = hand | unseen
    top = bottom = 0
    for suit in suits:
        rest = hand & suit
        while rest:
            card = lowest(rest)
            top |= just(lowest(suit) + count(live & suit & above(card)))
            bottom |= just(lowest(suit) + count(live & suit & below(card)))
            rest = without_lowest(rest)
    at = write(out, at, top, cards)
    return write(out, at, bottom, cards)


@inlined
def write_card_features(game: Game, suits: Suits, cards: int, observer: int, rivals: Cards, out: Bits, at: int) -> int:
    """`rivals` are the cards that other seats may yet play."""
    on_turn = game.turn == observer and game.legal != NO_CARDS
    legal = game.legal if on_turn else NO_CARDS
    at = write(out, at, legal, cards)
    at = write(out, at, legal & cards_that_take_the_lead(game), cards)
    at = write(out, at, sure_winners(game, suits) if on_turn else NO_CARDS, cards)
    at = write(out, at, game.trump, cards)
    higher = lower = ones(cards)
    for _ in range(RIVALS_COUNTED):
        higher = outranked_by(suits, rivals & higher)
        at = write(out, at, higher, cards)
    for _ in range(RIVALS_COUNTED):
        lower = outranking(suits, rivals & lower)
        at = write(out, at, lower, cards)
    at = write(out, at, outranked_by(suits, game.hands[observer]), cards)
    at = write(out, at, outranking(suits, game.hands[observer]), cards)
    for place in range(1, game.players):
        at = write(out, at, game.lacks[seat_at(game, observer, place)], cards)
    return at


@compiled
def write_race(game: Game, observer: int, out: Bits, at: int) -> int:
    at = write(out, at, ones(min(max(game.hands_left - 1, 0), HANDS_COUNTED)), HANDS_COUNTED)
    for place in range(1, game.players):
        lead = int((game.totals[observer] - game.totals[seat_at(game, observer, place)]) / game.score_unit)
        code = _LEAD_CODES[min(max(lead, -_LONGEST_LEAD), _LONGEST_LEAD) + _LONGEST_LEAD]
        at = write(out, at, code, len(LEAD_STEPS))
    return at
