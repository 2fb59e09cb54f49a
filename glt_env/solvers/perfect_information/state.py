"""The solver's own small state, and how a card changes it.

Here a card is its place in the order of play, with the trumps on top, so the better of two rivals has the higher
number. After each trick the cards of a suit move up to close the gaps, so it does not matter which ones have gone.
"""

from typing import Annotated, Protocol, get_type_hints

import numpy as np

from ...engine.cards import NO_CARDS, Cards, above, below, highest, holds, just, lowest, without_lowest
from ...engine.jit import inlined
from ...engine.row import MAX_CARDS, MAX_TRICKS, NO_CARD, Entries

SEATS = 4
TRICKS, CARD_POINTS, NULL = range(3)

_ByCard = Annotated[Entries, (np.int64, MAX_CARDS)]


class Problem(Protocol):
    """One position to solve, and how far the work has got. Only the seats that play have a number, from 0."""

    seats: int
    side: int  # a bit for each seat of the side whose takings are counted; the others try to keep them low
    objective: int
    partnerships: int  # whether it is a game for tricks between two pairs who sit crosswise, as in bridge
    trump: Cards
    suit: _ByCard
    tops: Cards  # the top place of each suit
    points: Annotated[Entries, (np.uint8, (MAX_TRICKS + 1) * 64)]  # by trick and card, since the cards move
    shape_unit: Annotated[Entries, (np.int64, MAX_CARDS * SEATS)]  # what a card in a seat's hand adds to `Node.shape`

    slots: int  # how many of the table's are in use
    shapes_stored: int
    patterns_stored: int
    good_leads: Annotated[Entries, (np.int64, (MAX_TRICKS + 1) * SEATS)]  # the last that worked, by trick and seat
    good_discards: Annotated[Entries, (np.int64, SEATS)]

    unvalued: Cards  # the first position's cards. The lowest is being valued, and lies between these bounds:
    lower: int
    upper: int
    guess: int
    step: int
    depth: int
    nodes: int
    values: _ByCard


class Node(Protocol):
    """A position on the search's stack. Amounts count from the start of its trick."""

    hands: Annotated[Entries, (np.int64, SEATS)]
    shape: int  # how many cards each seat has of each suit, as the digits of one number
    tricks_done: int
    stake: int  # all that is still to be won
    need: int  # the search asks only whether the counted side can take this much
    seat: int
    to_follow: int  # how many seats play to this trick after this one
    trick: Cards
    led: Cards
    best: int
    winner: int

    untried: Cards
    card: int  # the one being tried, and at first the table's suggestion
    gain: int  # what the counted side takes, if that card ends the trick
    decisive: Cards  # and the ranks that then decide it
    value: int  # a lower bound if it reaches `need`, and otherwise an upper bound
    relevant: Cards  # the top of each suit, down to the last card on whose rank the value depends
    promise: _ByCard  # of each lead
    points: Annotated[Entries, (np.uint8, 64)]  # of the cards in hand at the lead, seat by seat


def _record_type(fields: type) -> np.dtype[np.void]:
    hints = get_type_hints(fields, include_extras=True)
    return np.dtype([(name, *getattr(hint, "__metadata__", [np.int64])) for name, hint in hints.items()], align=True)


PROBLEM, NODE = _record_type(Problem), _record_type(Node)


@inlined
def next_seat(problem: Problem, seat: int) -> int:
    return seat + 1 if seat + 1 < problem.seats else 0


@inlined
def hand_of(node: Node, seat: int) -> Cards:
    """At a table of four, the seat may lie beyond the last."""
    return node.hands[seat % SEATS]


@inlined
def are_allies(problem: Problem, seat: int, other: int) -> bool:
    return holds(problem.side, seat) == holds(problem.side, other)


@inlined
def in_hands(node: Node) -> Cards:
    return node.hands[0] | node.hands[1] | node.hands[2] | node.hands[3]


@inlined
def points_at(problem: Problem, node: Node, card: int) -> int:
    return int(np.int64(problem.points[np.uint64(node.tricks_done * 64 + card)]))  # type: ignore[call-overload]


@inlined
def points_of(problem: Problem, node: Node, cards: Cards) -> int:
    total = 0
    while cards:
        total += points_at(problem, node, lowest(cards))
        cards = without_lowest(cards)
    return total


@inlined
def down_to(problem: Problem, card: int) -> Cards:
    """A card, and those above it."""
    return problem.suit[card & 63] & ~below(card)


@inlined
def play(problem: Problem, node: Node, child: Node) -> None:
    """Fill in the position after `node.card`. If that ends the trick, `close_gaps` must follow."""
    card, seat = node.card & 63, node.seat % SEATS  # which tells the compiler that neither is negative
    for other in range(SEATS):
        child.hands[other] = node.hands[other] & ~just(card)
    child.shape = node.shape - problem.shape_unit[card * SEATS + seat]
    child.tricks_done, child.trick, child.led = (
        node.tricks_done,
        node.trick | just(card),
        node.led or problem.suit[card],
    )
    takes_over = holds((child.led | problem.trump) & above(node.best), card)
    child.best = card if takes_over else node.best
    child.winner = seat if takes_over else node.winner
    if node.to_follow:
        child.seat, child.to_follow = next_seat(problem, seat), node.to_follow - 1
        child.stake, child.need = node.stake, node.need
    else:
        _award_trick(problem, node, child)


@inlined
def _award_trick(problem: Problem, node: Node, child: Node) -> None:
    is_last, is_counted = not child.shape, holds(problem.side, child.winner)
    if problem.objective == NULL:  # the one point at stake is lost with any trick, and won when the cards run out
        worth, is_counted = int(is_counted or is_last), not is_counted
    elif problem.objective == CARD_POINTS:  # the last trick has any bonus too
        worth = node.stake if is_last else points_of(problem, node, child.trick)
    else:
        worth = 1
    node.gain = worth if is_counted else 0
    won_by_rank = child.trick & problem.suit[child.best & 63] != just(child.best)
    node.decisive = down_to(problem, child.best) if won_by_rank else NO_CARDS
    child.seat, child.to_follow = child.winner, problem.seats - 1
    child.stake, child.need = node.stake - worth, node.need - node.gain


@inlined
def close_gaps(problem: Problem, node: Node) -> None:
    """Clear away the trick that has just ended."""
    gone, before = node.trick, (node.hands[0], node.hands[1], node.hands[2], node.hands[3])
    while gone:
        card, gone = lowest(gone), without_lowest(gone)
        lower = problem.suit[card] & below(card)
        for seat in range(SEATS):
            node.hands[seat] += node.hands[seat] & lower  # doubling moves them up one place
    if problem.objective == CARD_POINTS:
        listed = 0
        for seat in range(problem.seats):
            old, new = before[seat], node.hands[seat]
            while old:
                points = points_at(problem, node, lowest(old))
                problem.points[(node.tricks_done + 1) * 64 + lowest(new)] = node.points[listed] = points
                old, new, listed = without_lowest(old), without_lowest(new), listed + 1
    node.tricks_done += 1
    node.trick, node.led, node.best = NO_CARDS, NO_CARDS, NO_CARD


@inlined
def reopen_gaps(problem: Problem, relevant: Cards, trick: Cards) -> Cards:
    """The relevant cards of the position after a trick, in the places that they had before it."""
    while trick and relevant:
        card = highest(trick) & 63
        trick ^= just(card)
        if holds(relevant, card):
            relevant |= (relevant & problem.suit[card]) >> 1 & problem.suit[card]
    return relevant
