"""From a position to the fast search's own state, and back. It is for games in which players simply follow suit."""

import threading
from collections.abc import Callable
from itertools import pairwise

import numpy as np

from ...engine.cards import members
from ...engine.row import NO_CARD, Row
from .position import Position
from .search import value_cards
from .state import CARD_POINTS, NODE, PROBLEM, SEATS, TRICKS
from .table import Memory, new_memory

NODES_A_CALL = 2**20
"""Python can act on Ctrl-C only between compiled calls."""


class _OwnMemory(threading.local):
    memory: Memory | None = None


_own = _OwnMemory()


def solve_fast(position: Position, stop_if_abandoned: Callable[[], None]) -> dict[int, int]:
    """For each legal card, how much of the stake the counted side then takes."""
    hand, seats, held = position.hand, position.seats, position.row["hands"].tolist()
    suits = _suits(position, sum(held[seat] for seat in seats) | position.trick)
    place_of = {card: place for place, card in enumerate(card for suit in suits for card in suit)}

    def places(cards: int) -> int:
        return sum(1 << place for card, place in place_of.items() if cards >> card & 1)

    problems, stack = np.zeros(1, PROBLEM), np.zeros(len(place_of) + 2, NODE)
    problem, root = problems[0], stack[0]
    problem["seats"], problem["objective"], problem["trump"] = len(seats), position.objective, places(hand.trump)
    problem["side"] = sum(1 << seats.index(seat) for seat in members(position.side) if seat in seats)
    problem["partnerships"] = position.objective == TRICKS and len(seats) == SEATS and problem["side"] in (5, 10)
    problem["upper"], problem["guess"], problem["step"] = position.stake, (position.stake + 1) // 2, 1
    problem["points"][: len(place_of)] = [position.points[card] for card in place_of] if position.points else 0
    root["hands"][: len(seats)] = [places(held[seat]) for seat in seats]
    _lay_out_suits(problem, root, [len(suit) for suit in suits])

    root["stake"], root["seat"] = position.stake, seats.index(hand.turn)
    root["trick"], root["led"] = places(position.trick), places(hand.led)
    root["to_follow"] = len(seats) - 1 - position.trick.bit_count()
    root["best"] = place_of[int(position.row["best_card"])] if hand.led else NO_CARD
    root["winner"] = seats.index(hand.winning) if hand.led else 0

    # Cards that touch in one hand are worth the same, so only the lowest of them is searched.
    stand_in = {card: card for card in members(position.row["legal"])}
    for lower, higher in (pair for suit in suits for pair in pairwise(suit)):
        is_alike = position.objective != CARD_POINTS or position.points[lower] == position.points[higher]
        if is_alike and lower in stand_in and higher in stand_in:
            stand_in[higher] = stand_in[lower]
    problem["unvalued"] = sum({1 << place_of[card] for card in stand_in.values()})

    _own.memory = _own.memory or new_memory()
    while not value_cards(problems, stack, _own.memory, int(problem["nodes"]) + NODES_A_CALL):
        stop_if_abandoned()
    return {card: int(problem["values"][place_of[searched]]) for card, searched in stand_in.items()}


def _suits(position: Position, live: int) -> list[list[int]]:
    """The live cards of each suit from the lowest up, with the trumps last."""
    suit_of, higher, trump = position.hand.suit_of, position.hand.higher, position.hand.trump
    suits = sorted({suit_of[card] for card in members(live)}, key=lambda suit: (suit == trump, suit))
    return [sorted(members(suit & live), key=lambda card: -higher[card].bit_count()) for suit in suits]


def _lay_out_suits(problem: Row, root: Row, sizes: list[int]) -> None:
    start, unit = 0, 1
    for size in sizes:
        suit, end = ((1 << size) - 1) << start, start + size
        problem["suit"][start:end] = suit
        problem["tops"] |= 1 << (end - 1)
        for seat, cards in enumerate(root["hands"].tolist()):
            length = (cards & suit).bit_count()
            problem["shape_unit"][start * SEATS + seat : end * SEATS : SEATS] = unit
            root["shape"] += unit * length
            unit *= length + 1
        start = end
