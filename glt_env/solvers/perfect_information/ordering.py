"""Which card to try first. A bad guess costs only time, but good ones are most of the solver's speed.

The numbers are weights, which were fitted to make the search small on random endings of bridge and Skat.
"""

from ...engine.cards import Cards, above, below, count, highest, holds, just, lowest, without_lowest
from ...engine.jit import inlined
from ...engine.row import NO_CARD
from .state import CARD_POINTS, NULL, SEATS, Node, Problem, are_allies, hand_of, in_hands, next_seat, points_at

_NO_PROMISE = -(2**40)


@inlined
def next_card(problem: Problem, node: Node) -> int:
    cards = node.untried
    if not without_lowest(cards):
        return lowest(cards)
    if not node.led:
        best = _NO_PROMISE
        while cards:
            best, cards = _better(best, lowest(cards), node.promise[lowest(cards)]), without_lowest(cards)
        return _card_of(best)
    if problem.objective == NULL:
        return highest(cards & node.led & below(node.best) or cards)
    ally, enemy, _ = _best_of_each_side(problem, node, node.led)
    if problem.objective == CARD_POINTS:
        return _follow_for_points(problem, node, ally, enemy)
    return _follow_for_tricks(problem, node, ally, enemy)


@inlined
def remember_success(problem: Problem, node: Node) -> None:
    if not node.led:
        problem.good_leads[node.tricks_done * SEATS + node.seat] = just(node.card)
    elif not holds(node.led | problem.trump, node.card):
        problem.good_discards[node.seat] = just(node.card)


@inlined
def _better(best: int, card: int, promise: int) -> int:
    """A card and its promise are packed into one number, so choosing takes no branch. The lower card wins a tie."""
    return max(best, promise << 6 | 63 - card)


@inlined
def _card_of(best: int) -> int:
    return 63 - (best & 63)


@inlined
def _best_of_each_side(problem: Problem, node: Node, led: Cards) -> tuple[int, int, int]:
    """The best card that allies, and that enemies, have in the trick or can add; and the enemies' choices."""
    seat, choices = node.seat, 0
    ally, enemy = (node.best, NO_CARD) if are_allies(problem, node.winner, seat) else (NO_CARD, node.best)
    for _ in range(node.to_follow):
        seat = next_seat(problem, seat)
        legal = hand_of(node, seat) & led or hand_of(node, seat)
        reply = highest(legal & (led | problem.trump))
        if are_allies(problem, seat, node.seat):
            ally = max(ally, reply)
        else:
            enemy, choices = max(enemy, reply), choices + count(legal)
    return ally, enemy, choices


@inlined
def rate_leads(problem: Problem, node: Node) -> None:
    cards = node.untried
    while cards:
        suit = problem.suit[lowest(cards)]
        if problem.partnerships:
            _rate_partnership_leads(problem, node, suit)
        else:
            _rate_other_leads(problem, node, suit)
        cards &= ~suit
    last_success = problem.good_leads[node.tricks_done * SEATS + node.seat] & node.untried
    if last_success:
        node.promise[lowest(last_success)] += 115
    if node.card != NO_CARD:  # the table's suggestion
        node.promise[node.card] += 120 if problem.objective == CARD_POINTS else 33


@inlined
def _rate_partnership_leads(problem: Problem, node: Node, suit: Cards) -> None:
    hand, left = hand_of(node, node.seat), hand_of(node, node.seat + 1)
    partner, right = hand_of(node, node.seat + 2), hand_of(node, node.seat + 3)
    trump, ours, ace = problem.trump, hand | partner, just(highest(suit))
    king, queen = ace >> 1 & suit, ace >> 2 & suit
    ally, last = highest(partner & suit or partner & trump), highest(right & suit or right & trump)
    enemy = max(highest(left & suit or left & trump), last)

    base = -29 * count((left | right) & suit)  # the fewer answers, the smaller the proof
    base -= 187 * ((not left & suit) + (not right & suit))  # and a discard is a wide choice
    base += 24 * (ours & ace != 0 and ours & king != 0)
    base += 126 * (left & king != 0 and partner & ace != 0 and ours & queen != 0)  # a finesse
    base += 62 * (left & ace != 0 and partner & king != 0)  # through the ace, towards the king
    base += 27 * (right & ace != 0) - 10 * (right & king != 0)
    if suit == trump:
        base -= 15
    else:
        base += 18 * (hand & trump != 0 and count(hand & suit) == 1)  # to ruff the next round
        base += 5 * (ally > enemy and not partner & suit) - 5 * (enemy > highest(suit))  # ruffs
    cards = node.untried & suit
    smallest = lowest(cards)
    while cards:
        card, cards = lowest(cards), without_lowest(cards)
        if card > enemy:
            node.promise[card] = base + 105 + 40 * (ally > card)
        elif ally > enemy:
            node.promise[card] = base + 81 + 88 * (card == smallest)
        else:
            node.promise[card] = base + 67 * (ally > last) - 35 * (card == smallest)


@inlined
def _rate_other_leads(problem: Problem, node: Node, suit: Cards) -> None:
    ally, enemy, choices = _best_of_each_side(problem, node, suit)
    base = -100 * choices
    if suit == problem.trump:
        base += 40 if 2 * count(hand_of(node, node.seat) & suit) >= count(in_hands(node) & suit) else -40
    cards = node.untried & suit
    while cards:
        card, cards = lowest(cards), without_lowest(cards)
        points, height = points_at(problem, node, card), card - highest(suit)
        if problem.objective == NULL:
            node.promise[card] = base - height
        elif card > enemy:
            node.promise[card] = base + 300 + 16 * points + 9 * height
        elif ally > enemy:
            node.promise[card] = base + 240 + 4 * points
        else:
            node.promise[card] = base - 8 * points


@inlined
def _follow_for_points(problem: Problem, node: Node, ally: int, enemy: int) -> int:
    """Put points on the side's own tricks, and none on the enemy's."""
    cards, hand, best = node.untried, hand_of(node, node.seat), _NO_PROMISE
    while cards:
        card, cards = lowest(cards), without_lowest(cards)
        points, contests = points_at(problem, node, card), holds(node.led | problem.trump, card)
        if ally > enemy or (contests and card > enemy):
            promise = 100 + 4 * points
        else:
            promise = 20 * (contests and card > node.best) - 4 * points
        if not holds(node.led, card):
            promise -= 26 * contests + 2 * count(hand & problem.suit[card])
        if not in_hands(node) & ~hand & problem.suit[card] & above(card):  # it would take a trick later
            promise -= 11
        best = _better(best, card, promise)
    return _card_of(best)


@inlined
def _follow_for_tricks(problem: Problem, node: Node, ally: int, enemy: int) -> int:
    """Take the trick as cheaply as is safe, unless an ally will. Otherwise force out a high card, or play low."""
    cards = node.untried
    winners = cards & (node.led | problem.trump) & above(enemy)
    if winners and ally <= enemy:
        return lowest(winners)
    if not cards & node.led:
        return _discard(problem, node, cards & ~problem.trump or cards)
    if node.to_follow == 1 and ally < enemy and holds(node.led, enemy):
        cheap = highest(hand_of(node, next_seat(problem, node.seat)) & node.led & below(highest(cards)))
        if cheap != NO_CARD and highest(cards) > node.best and cheap > ally:
            return lowest(cards & above(max(cheap, node.best)))
    return lowest(cards)


@inlined
def _discard(problem: Problem, node: Node, cards: Cards) -> int:
    """The lowest card of the suit that can best spare one."""
    hand, enemies = hand_of(node, node.seat), hand_of(node, node.seat + 1) | hand_of(node, node.seat + 3)
    best = _NO_PROMISE
    while cards:
        card = lowest(cards)
        suit = problem.suit[card]
        length, higher = count(hand & suit), count(enemies & suit & above(highest(hand & suit)))
        longest = max(count(hand_of(node, node.seat + 1) & suit), count(hand_of(node, node.seat + 3) & suit))
        promise = 3 * length + 20 * (length > longest) + 51 * (problem.good_discards[node.seat] & suit != 0)
        promise -= 20 * (card > highest(enemies & suit))  # a winner
        promise -= 70 * (higher == length - 1)  # the last guard of an honour
        promise -= 119 * (hand & suit & below(card) != 0)  # a lower card of this suit has failed
        best, cards = _better(best, card, promise), cards & ~suit
    return _card_of(best)
