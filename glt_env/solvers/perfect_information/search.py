"""Null-window alpha-beta search, on a stack of its own, so that it can pause and go on."""

from ...engine.bits import assume
from ...engine.cards import NO_CARDS, Cards, above, below, highest, holds, just, lowest, without_lowest
from ...engine.jit import inlined, kernel, unaliased
from ...engine.row import Rows
from .bounds import is_sure
from .ordering import next_card, rate_leads, remember_success
from .state import CARD_POINTS, Node, Problem, close_gaps, down_to, hand_of, play, points_at, reopen_gaps
from .table import Memory, clear, look_up, store


@kernel
def value_cards(problems: Rows, stack: Rows, memory: Memory, pause_at: int) -> bool:
    """Narrow down each card's value by questions with a yes or no. Returns False if it paused, at that many nodes."""
    problem, root = problems[0], stack[0]
    if not problem.slots:
        clear(problem, memory, 1 << min(max(len(stack) // 3, 6), 16))
    while problem.unvalued:
        card = lowest(problem.unvalued)
        if not problem.depth:
            root.need = min(max(problem.guess, problem.lower + 1), problem.upper)
            _begin(problem, root, just(card))
        if not _search(problem, stack, memory, pause_at):
            return False

        # Most cards are worth about as much as the last, so the steps away from that start small.
        if root.value >= root.need:
            problem.lower, problem.guess = root.value, root.value + problem.step
        else:
            problem.upper, problem.guess = root.value, root.value + 1 - problem.step
        if problem.lower > 0 and problem.upper < root.stake:
            problem.guess = (problem.lower + problem.upper + 1) // 2
        problem.step *= 2 if problem.objective == CARD_POINTS else 1
        if problem.lower >= problem.upper:
            problem.values[card] = problem.guess = problem.lower
            problem.unvalued = without_lowest(problem.unvalued)
            problem.lower, problem.upper, problem.step = 0, root.stake, 1
    return True


@unaliased
def _search(problem: Problem, stack: Rows, memory: Memory, pause_at: int) -> bool:
    depth = problem.depth
    while True:
        assume(depth >= 0)
        node = stack[depth]
        if node.untried:
            child = stack[depth + 1]
            node.card = next_card(problem, node)
            play(problem, node, child)
            if node.to_follow or not _is_answered(problem, memory, child):
                hand = hand_of(child, child.seat)
                _begin(problem, child, hand & child.led or hand)
            depth += 1
            problem.nodes += 1
            if problem.nodes >= pause_at:
                break
        elif depth:
            depth -= 1
            parent = stack[depth]
            _back_up(problem, parent, node)
            if depth and not parent.untried and not parent.led:
                store(problem, memory, parent)
        else:
            break
    problem.depth = depth
    return not depth


@inlined
def _is_answered(problem: Problem, memory: Memory, node: Node) -> bool:
    """After a trick: whether the question needs no more search."""
    node.untried = NO_CARDS
    if not 0 < node.need <= node.stake:
        node.value, node.relevant = 0 if node.need <= 0 else node.stake, NO_CARDS
        return True
    close_gaps(problem, node)
    return is_sure(problem, node) or look_up(problem, memory, node)


@inlined
def _begin(problem: Problem, node: Node, legal: Cards) -> None:
    """Of touching cards only the lowest is tried, unless they may differ in points."""
    node.untried = legal if problem.objective == CARD_POINTS else legal & ~((legal & ~problem.tops) << 1)
    node.value = -1 if holds(problem.side, node.seat) else node.stake + 1
    node.relevant = NO_CARDS
    if not node.led and without_lowest(node.untried):
        rate_leads(problem, node)


@inlined
def _back_up(problem: Problem, node: Node, child: Node) -> None:
    value, relevant = child.value, child.relevant
    if not node.to_follow:
        value += node.gain
        relevant = reopen_gaps(problem, relevant, node.trick | just(node.card)) | node.decisive
    if (value >= node.need) == holds(problem.side, node.seat):
        node.value, node.relevant, node.untried = value, relevant, NO_CARDS
        remember_success(problem, node)
    else:
        node.relevant |= relevant
        _rule_out(problem, node, node.card, value)
        _rule_out_alike(problem, node, value, relevant)


@inlined
def _rule_out(problem: Problem, node: Node, card: int, bound: int) -> None:
    node.untried &= ~just(card)
    node.value = max(node.value, bound) if holds(problem.side, node.seat) else min(node.value, bound)


@inlined
def _rule_out_alike(problem: Problem, node: Node, value: int, relevant: Cards) -> None:
    """Where a card has failed, so do those that touch it and, if its rank did not matter, the other small ones."""
    card = node.card & 63
    suit = problem.suit[card]
    small = NO_CARDS if holds(relevant, card) else suit & ~relevant
    others = ~(hand_of(node, node.seat) & suit)
    touching = above(highest(others & below(card))) & below(lowest(others & above(card)))
    if problem.objective != CARD_POINTS:
        node.untried &= ~small
        if small and touching & relevant:  # had one of those been played, the next lower would have done its work
            node.relevant |= just(highest(small))
        return
    alike = node.untried & (small | touching)
    while alike:
        other, alike = lowest(alike), without_lowest(alike)
        gap = abs(points_at(problem, node, other) - points_at(problem, node, card))
        bound = value + gap if value < node.need else value - gap
        if (bound < node.need) == (value < node.need):
            _rule_out(problem, node, other, bound)
            node.relevant |= NO_CARDS if holds(small, other) else down_to(problem, min(card, other))
