"""Euchre: make trump with about three tricks in hand, go alone with nearly five, and discard towards a void."""

from glt_env import Deck, Hand, count_cards, ids_of

from .partnership import pair_of, play_for_side

DECK = Deck(["Clubs", "Diamonds", "Hearts", "Spades"], "9TJQKA")
SUITS = [DECK.suit(suit) for suit in ["Clubs", "Diamonds", "Hearts", "Spades"]]
JACKS, ACES = DECK.cards("JC", "JD", "JH", "JS"), DECK.cards("AC", "AD", "AH", "AS")
PASS, FIRST_SUIT, ALONE, TOGETHER = 0, 1, 5, 6
TO_MAKE, TO_GO_ALONE = 13, 20


def euchre_heuristic(hand: Hand, held: int, legal: int) -> int:
    if not hand.bidding and not hand.discarding:
        return play_for_side(hand, held, legal, pair_of(hand), 0)
    if not hand.discarding and not legal >> ALONE & 1:
        return _name_trump(hand, held, legal)
    suit = ids_of(hand.called >> FIRST_SUIT)[0]
    if hand.discarding:
        return _discard(held, legal, suit)
    return ALONE if _strength(held, suit) >= TO_GO_ALONE else TOGETHER


def _trumps(suit: int) -> int:
    return SUITS[suit] | JACKS & SUITS[3 - suit]


def _strength(cards: int, suit: int) -> int:
    """About five for a trick."""
    trumps = cards & _trumps(suit)
    bowers = 2 * count_cards(trumps & JACKS & SUITS[suit]) + count_cards(trumps & JACKS & SUITS[3 - suit])
    return 4 * count_cards(trumps) + bowers + 2 * count_cards(cards & ACES & ~trumps) + count_cards(trumps & ACES)


def _name_trump(hand: Hand, held: int, legal: int) -> int:
    is_first_round = len(hand.calls) < 4
    best, best_strength = PASS, TO_MAKE - 1 if legal >> PASS & 1 else -1
    for call in ids_of(legal & ~(1 << PASS)):
        strength = _strength(held, call - FIRST_SUIT)
        if is_first_round:  # the turned-up card goes to the dealer
            gift = _strength(hand.turned_up, call - FIRST_SUIT)
            is_for_us = (hand.turn - hand.dealer) % 2 == 0
            strength += gift if hand.turn == hand.dealer else gift // 2 if is_for_us else -gift // 2
        if strength > best_strength:
            best, best_strength = call, strength
    return best


def _discard(held: int, legal: int, suit: int) -> int:
    """The lowest card of the shortest side suit, and an ace only if it must be."""
    side_cards = legal & ~_trumps(suit)
    spare = side_cards & ~ACES or side_cards or legal & ~JACKS
    best, least = -1, 99
    for card in ids_of(spare):
        cost = 6 * count_cards(held & SUITS[card // 6] & ~_trumps(suit)) + card % 6
        if cost < least:
            best, least = card, cost
    return best
