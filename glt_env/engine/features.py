"""Derived observation fields that suit any trick-taking game. They add no information, and make learning faster."""

import numpy as np

from .bits import Bits, ones, write
from .cards import NO_CARDS, Cards, Suits, count, just, outranked_by, outranking
from .history import place_flag, seat_at
from .jit import compiled, inlined
from .knowledge import sure_winners, unseen_by
from .layout import FieldSpec
from .ranks import depths_and_heights, lengths
from .row import PLAYING, Row, Setup
from .tricks import cards_that_take_the_lead, current_trick

RIVALS_COUNTED = 3
HANDS_COUNTED = 6
_AHEAD = (1, 2, 4, 6, 9, 12, 15, 18, 21, 24, 27, 28, 34, 42, 55, 82)
LEAD_STEPS = np.array([1 - points for points in reversed(_AHEAD)] + list(_AHEAD))
_LONGEST_LEAD = _AHEAD[-1]
_LEAD_CODES = np.array(
    [(1 << int((lead >= LEAD_STEPS).sum())) - 1 for lead in range(-_LONGEST_LEAD, _LONGEST_LEAD + 1)]
)


def card_fields(setup: Setup) -> list[FieldSpec]:
    cards, rivals = (setup.cards,), (RIVALS_COUNTED, setup.cards)
    return [
        FieldSpec("trick", cards, "table", "The cards of the current trick"),
        FieldSpec("unseen", cards, "table", "Cards that the observer has not seen"),
        FieldSpec("takes_lead", cards, "cards", "Legal cards that beat the trick so far"),
        FieldSpec("sure_winner", cards, "cards", "Legal cards that no card which a later seat may hold could beat"),
        FieldSpec("rivals_above", rivals, "cards", "Row k: more than k rivals of its suit are higher"),
        FieldSpec("rivals_below", rivals, "cards", "Row k: more than k rivals of its suit are lower"),
        FieldSpec("own_above", cards, "cards", "The observer holds a higher card of its suit"),
        FieldSpec("own_below", cards, "cards", "The observer holds a lower card of its suit"),
    ]


def suit_fields(setup: Setup) -> list[FieldSpec]:
    return [
        FieldSpec("led", (setup.cards,), "suits", "The led suit"),
        FieldSpec("trump", (setup.cards,), "suits", "The trump suit"),
        FieldSpec(
            "lacks", (setup.players - 1, setup.cards), "suits", "Suits that each other player has shown they lack"
        ),
    ]


def rank_fields(setup: Setup) -> list[FieldSpec]:
    cards = (setup.cards,)
    return [
        FieldSpec("own_depths", cards, "ranks", "The depths of the observer's cards"),
        FieldSpec("own_heights", cards, "ranks", "Their heights"),
        FieldSpec("own_lengths", cards, "ranks", "How many they are, in unary"),
        FieldSpec("rival_lengths", cards, "ranks", "How many rivals there are, in unary"),
        FieldSpec("best_depth", cards, "ranks", "The depth of the card that is winning the current trick"),
    ]


def progress_fields(setup: Setup) -> list[FieldSpec]:
    return [
        FieldSpec("turn", (setup.players,), "progress", "Who is on turn; nobody after the game"),
        FieldSpec("tricks_done", (setup.hand_size,), "progress", "Finished tricks, in unary"),
        FieldSpec("trick_size", (setup.seats,), "progress", "Cards in the current trick, one-hot from zero"),
        FieldSpec("best_seat", (setup.seats,), "progress", "Who is winning the current trick"),
    ]


def race_fields(setup: Setup) -> list[FieldSpec]:
    return [
        FieldSpec("hands_to_go", (HANDS_COUNTED,), "race", f"Hands after this one, in unary up to {HANDS_COUNTED}"),
        FieldSpec(
            "lead",
            (setup.players - 1, len(LEAD_STEPS)),
            "race",
            "The observer's total less each other player's, in whole points, against rising thresholds",
        ),
    ]


@inlined
def write_cards(game: Row, cards: int, observer: int, rivals: Cards, out: Bits, at: int) -> int:
    """`rivals` are the cards that other seats may yet play."""
    on_turn = game.turn == observer and game.legal != NO_CARDS and game.phase == PLAYING
    at = write(out, at, current_trick(game), cards)
    at = write(out, at, unseen_by(game, observer), cards)
    at = write(out, at, game.legal & cards_that_take_the_lead(game) if on_turn else NO_CARDS, cards)
    at = write(out, at, sure_winners(game) if on_turn else NO_CARDS, cards)
    return write_neighbours(game.suits, cards, game.hands[observer], rivals, -1, out, at)


@inlined
def write_neighbours(suits: Suits, cards: int, own: Cards, rivals: Cards, among: Cards, out: Bits, at: int) -> int:
    """From `rivals_above` to `own_below`, for the cards `among` which a player will choose."""
    higher = lower = ones(cards)
    for _ in range(RIVALS_COUNTED):
        higher = outranked_by(suits, rivals & higher)
        at = write(out, at, higher & among, cards)
    for _ in range(RIVALS_COUNTED):
        lower = outranking(suits, rivals & lower)
        at = write(out, at, lower & among, cards)
    at = write(out, at, outranked_by(suits, own) & among, cards)
    return write(out, at, outranking(suits, own) & among, cards)


@inlined
def write_suits(game: Row, cards: int, observer: int, out: Bits, at: int) -> int:
    at = write(out, at, game.led, cards)
    at = write(out, at, game.trump, cards)
    for place in range(1, game.players):
        at = write(out, at, game.lacks[seat_at(game, observer, place)], cards)
    return at


@inlined
def write_ranks(game: Row, cards: int, observer: int, rivals: Cards, out: Bits, at: int) -> int:
    suits = game.suits
    hand, best = game.hands[observer], just(game.best_card) if game.led else NO_CARDS
    depths, heights = depths_and_heights(suits, hand, hand | rivals)
    at = write(out, at, depths, cards)
    at = write(out, at, heights, cards)
    at = write(out, at, lengths(suits, hand), cards)
    at = write(out, at, lengths(suits, rivals), cards)
    return write(out, at, depths_and_heights(suits, best, hand | rivals)[0], cards)


@inlined
def write_progress(game: Row, observer: int, out: Bits, at: int) -> int:
    trick = current_trick(game)
    at = write(out, at, place_flag(game, observer, game.turn if game.hands_left else -1), game.players)
    at = write(out, at, ones(game.tricks_done), game.hand_size)
    at = write(out, at, 1 << count(trick), game.seats)
    return write(out, at, place_flag(game, observer, game.best_seat if trick else -1), game.seats)


@inlined
def write_race(game: Row, players: int, score_unit: int, observer: int, out: Bits, at: int) -> int:
    if game.play_to:
        return _write_race_to_a_target(game, observer, out, at)
    at = write(out, at, ones(min(max(game.hands_left - 1, 0), HANDS_COUNTED)), HANDS_COUNTED)
    for place in range(1, players):
        lead = game.totals[observer] - game.totals[seat_at(game, observer, place)]
        points = lead if score_unit == 1 else int(lead / score_unit)
        at = write(out, at, _lead_code(points), len(LEAD_STEPS))
    return at


@inlined
def _lead_code(lead: int) -> int:
    return int(_LEAD_CODES[min(max(lead + _LONGEST_LEAD, 0), 2 * _LONGEST_LEAD)])


@compiled
def _write_race_to_a_target(game: Row, observer: int, out: Bits, at: int) -> int:
    """The same entries, in shares of the target, so that a policy for single hands still fits.

    Nobody leads their partner, so that row holds each team's last digit, which is where Spades keeps its bags.
    """
    furthest = 0
    for player in range(game.players):
        furthest = max(furthest, abs(game.totals[player]))
    at = write(out, at, ones(max(game.play_to - furthest - 1, 0) * (HANDS_COUNTED + 1) // game.play_to), HANDS_COUNTED)
    own, next_players = game.totals[observer], game.totals[seat_at(game, observer, 1)]
    for place in range(1, game.players):
        lead = int(100 * (own - game.totals[seat_at(game, observer, place)]) / game.play_to)
        code = _lead_code(lead) if place % game.num_teams else ones(own % 10) | ones(next_players % 10) << 9
        at = write(out, at, code, len(LEAD_STEPS))
    return at
