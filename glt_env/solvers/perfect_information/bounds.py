"""What a side is sure to take, which often answers the question at a lead with no search at all.

Each count comes with the cards on whose ranks it relies. It stops at what is wanted, so as to rely on few.
"""

from ...engine.cards import NO_CARDS, Cards, above, count, highest, holds, just, lowest, without_lowest
from ...engine.jit import inlined
from .state import CARD_POINTS, SEATS, Node, Problem, down_to, hand_of, in_hands, points_of


@inlined
def is_sure(problem: Problem, node: Node) -> bool:
    """Whether the node's question is answered, in its `value` and `relevant`."""
    if problem.objective == CARD_POINTS:
        is_counted, points, node.relevant = _master_trumps(problem, node)
        return _settles(node, is_counted, points)
    if not problem.partnerships:
        return False
    seat, is_counted = node.seat, holds(problem.side, node.seat)
    wanted = node.need if is_counted else node.stake - node.need + 1
    tricks, node.relevant = _quick_tricks(problem, node, wanted)
    if _settles(node, is_counted, tricks):
        return True
    tricks, node.relevant = _trump_tricks(problem, node, seat + 1, node.stake - wanted + 1)
    return _settles(node, not is_counted, tricks)


@inlined
def _settles(node: Node, is_counted: bool, amount: int) -> bool:
    """Whether it is enough that one of the sides takes this much."""
    node.value = amount if is_counted else node.stake - amount
    return (node.value >= node.need) == is_counted


@inlined
def _master_trumps(problem: Problem, node: Node) -> tuple[bool, int, Cards]:
    """A side keeps the points of those trumps that the other cannot beat. The first result says which side has any."""
    counted = NO_CARDS
    for seat in range(SEATS):
        counted |= node.hands[seat] & problem.trump if holds(problem.side, seat) else NO_CARDS
    others = in_hands(node) & problem.trump & ~counted
    masters = max(counted, others) & above(highest(min(counted, others)))
    relevant = down_to(problem, lowest(masters)) if masters else NO_CARDS
    return counted > others, points_of(problem, node, masters), relevant


@inlined
def _trump_tricks(problem: Problem, node: Node, seat: int, wanted: int) -> tuple[int, Cards]:
    """Whoever leads, each trump of one hand takes a trick for its side, unless a higher enemy one is spent on it."""
    own, partners = hand_of(node, seat) & problem.trump, hand_of(node, seat + 2) & problem.trump
    enemies = (hand_of(node, seat + 1) | hand_of(node, seat + 3)) & problem.trump
    longest, ours = max(count(own), count(partners)), own | partners
    tricks, relevant = max(longest - count(enemies), 0), NO_CARDS
    while ours and tricks < min(wanted, longest):
        card = highest(ours)
        ours ^= just(card)
        sure = max(count(own >> card), count(partners >> card)) - count(enemies >> card)
        if sure > tricks:
            tricks, relevant = sure, down_to(problem, card)
    return tricks, relevant


@inlined
def _top(suit: Cards, cards: int) -> Cards:
    return suit & ~(suit >> cards)


@inlined
def _winners(node: Node, seat: int, suit: Cards) -> tuple[int, int]:
    """How many tricks a hand can cash in a suit, and how many of those it takes by rank and not by length."""
    left, partner, right = (
        hand_of(node, seat + 1) & suit,
        hand_of(node, seat + 2) & suit,
        hand_of(node, seat + 3) & suit,
    )
    rounds = max(count(left), count(partner), count(right))
    masters = count(hand_of(node, seat) & suit & above(highest(left | partner | right)))
    return (count(hand_of(node, seat) & suit), rounds) if masters >= rounds else (masters, masters)


@inlined
def _quick_tricks(problem: Problem, node: Node, wanted: int) -> tuple[int, Cards]:
    """The leader draws trumps from the top, cashes winners, and crosses to partner's. The side's trumps come on top."""
    seat, trump = node.seat, problem.trump
    left, right = hand_of(node, seat + 1), hand_of(node, seat + 3)
    trumps, drawn, relevant = 0, 0, NO_CARDS
    if in_hands(node) & trump:
        trumps, relevant = _trump_tricks(problem, node, seat, wanted)
        if trumps >= wanted:
            return trumps, relevant
        if hand_of(node, seat) & trump and holds(hand_of(node, seat + 2), highest(trump)):
            seat, relevant = seat + 2, relevant | _top(trump, 1)  # leading a trump hands partner the lead
        drawn, by_rank = _winners(node, seat, trump)
        drawn = min(drawn, max(count(left & trump), count(right & trump)))
        trumps, relevant = max(trumps, drawn), relevant | _top(trump, min(drawn, by_rank))
    hand, partner = hand_of(node, seat), hand_of(node, seat + 2)
    if wanted > trumps + node.stake - max(drawn, count(hand & trump), count(partner & trump)):
        return 0, NO_CARDS  # one of the pair would run out of other cards, and have to ruff

    own, partners, partners_relevant, has_entry = trumps, 0, NO_CARDS, False
    tops = problem.tops & ~trump & (hand | partner)
    while tops:
        top, tops = lowest(tops), without_lowest(tops)
        suit = problem.suit[top]
        tricks, by_rank = _winners(node, seat if holds(hand, top) else seat + 2, suit)
        if count(left & trump) > drawn:
            tricks = min(tricks, count(left & suit))
        if count(right & trump) > drawn:
            tricks = min(tricks, count(right & suit))
        if holds(hand, top):
            relevant |= _top(suit, min(tricks, by_rank, wanted - own))
            own += tricks
            if own >= wanted:
                return wanted, relevant
        elif tricks:
            partners, partners_relevant = partners + tricks, partners_relevant | _top(suit, min(tricks, by_rank))
            has_entry |= hand & suit != 0
    return (wanted if has_entry and own + partners >= wanted else 0), relevant | partners_relevant
