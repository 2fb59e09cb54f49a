"""Card play for a side that wants tricks, in any game with a contract. `side` has a bit for each of its seats."""

from glt_env import Hand, count_cards, ids_of

from .card_play import current_trick

TRUMP_COST, PRECIOUS_COST = 16, 8


def pair_of(hand: Hand) -> int:
    return 1 << hand.turn | 1 << (hand.turn + 2) % 4


def _might_hold(hand: Hand, held: int, seat: int) -> int:
    dummys = hand.shown & ~hand.played if hand.dummy >= 0 else 0
    if seat == hand.dummy and dummys:
        return dummys
    out_of_play = hand.played | hand.discards | hand.turned_up & ~hand.shown
    return hand.deck & ~(held | dummys | out_of_play | hand.lacks[seat])


def _is_to_follow(hand: Hand, seat: int) -> bool:
    return seat != hand.turn and seat != hand.sits_out and not hand.played_by[seat] & current_trick(hand)


def _safe(hand: Hand, held: int, side: int, cards: int) -> int:
    """Those of the cards that no opponent can top in this trick, unless by a ruff that nothing has warned of."""
    for seat in range(hand.players):
        if side >> seat & 1 or not _is_to_follow(hand, seat):
            continue
        theirs = _might_hold(hand, held, seat)
        for card in ids_of(cards):
            can_ruff = theirs & hand.trump & ~hand.suit_of[card] and not theirs & (hand.led or hand.suit_of[card])
            if can_ruff or theirs & hand.higher[card]:
                cards &= ~(1 << card)
    return cards


def _cost(hand: Hand, card: int, precious: int) -> int:
    rank = count_cards(hand.deck) // 4 - count_cards(hand.higher[card])
    return rank + TRUMP_COST * (hand.trump >> card & 1) + PRECIOUS_COST * (precious >> card & 1)


def cheapest(hand: Hand, cards: int, precious: int) -> int:
    best = ids_of(cards)[0]
    for card in ids_of(cards):
        if _cost(hand, card, precious) < _cost(hand, best, precious):
            best = card
    return best


def dearest(hand: Hand, cards: int) -> int:
    best = ids_of(cards)[0]
    for card in ids_of(cards):
        if _cost(hand, card, 0) > _cost(hand, best, 0):
            best = card
    return best


def _longest_suit(hand: Hand, cards: int) -> int:
    best = 0
    for card in ids_of(cards):
        if count_cards(cards & hand.suit_of[card]) > count_cards(best):
            best = cards & hand.suit_of[card]
    return best


def play_for_side(hand: Hand, held: int, legal: int, side: int, precious: int) -> int:
    """`precious` is the cards that are worth many points to whoever takes them."""
    return _follow(hand, held, legal, side, precious) if hand.led else _lead(hand, held, legal, side, precious)


def _lead(hand: Hand, held: int, legal: int, side: int, precious: int) -> int:
    """Draw trumps if the contract is ours, then cash winners, and otherwise lead from the longest suit."""
    against = 0
    for seat in range(hand.players):
        if not side >> seat & 1 and seat != hand.sits_out:
            against |= _might_hold(hand, held, seat)
    trumps, winners = legal & hand.trump, _safe(hand, held, side, legal)
    if side >> hand.declarer & 1 and trumps and against & hand.trump:
        if trumps & winners:
            return cheapest(hand, trumps & winners, precious)
        if count_cards(trumps) >= 2:
            return cheapest(hand, trumps, precious)

    # Against no trump, a defender first sets up a long suit, and keeps the other winners as entries.
    suit = _longest_suit(hand, legal & ~hand.trump or legal)
    is_early = not hand.trump and hand.tricks_done < 4
    cashable = winners & suit if is_early else winners & ~hand.trump
    if cashable and not (is_early and count_cards(cashable) == 1):
        return dearest(hand, cashable)
    top = dearest(hand, suit)
    heads_a_sequence = count_cards(suit) > 1 and not hand.higher[dearest(hand, suit & ~(1 << top))] & ~(
        hand.higher[top] | 1 << top
    )
    is_an_honour = count_cards(hand.higher[top]) <= 2 and not precious >> top & 1
    return top if heads_a_sequence and is_an_honour else cheapest(hand, suit, precious)


def _follow(hand: Hand, held: int, legal: int, side: int, precious: int) -> int:
    """Feed a partner's trick, win as cheaply as is safe, and otherwise play second hand low and third hand high."""
    partner_is_winning = side >> hand.winning & 1
    if partner_is_winning and _safe(hand, held, side, hand.played_by[hand.winning] & current_trick(hand)):
        gifts = legal & precious & ~hand.trump
        return cheapest(hand, gifts or legal, 0)

    takers = legal & hand.beating
    sure = _safe(hand, held, side, takers)
    if sure:
        return cheapest(hand, sure & precious or sure, 0)
    partner_is_to_follow = False
    for seat in range(hand.players):
        if side >> seat & 1 and _is_to_follow(hand, seat):
            partner_is_to_follow = True
    if takers and not takers & hand.led and not partner_is_winning:
        return cheapest(hand, takers, precious)
    if takers & hand.led & ~precious and not partner_is_to_follow:
        return dearest(hand, takers & ~precious)
    return cheapest(hand, legal, precious)
