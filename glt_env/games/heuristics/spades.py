"""Spades: bid the likely tricks, or nil with nothing. Duck for a nil, cover a partner's, and do not overtake them."""

from glt_env import Deck, Hand, count_cards, ids_of

from .card_play import (
    current_trick,
    duck,
    height,
    likely_tricks,
    nearest_bid,
    seats_to_follow,
    strongest,
    try_to_win,
    unseen_cards,
    weakest,
)

SPADE_HONOURS = Deck(["Clubs", "Diamonds", "Hearts", "Spades"], "23456789TJQKA").cards("JS", "QS", "KS", "AS")
NIL = 0


def spades_heuristic(hand: Hand, held: int, legal: int) -> int:
    return _bid(hand, held, legal) if hand.bidding else _card(hand, held, legal)


def _bid(hand: Hand, held: int, legal: int) -> int:
    tricks = likely_tricks(hand, held)
    can_duck = tricks < 1.2 and count_cards(held & hand.trump) <= 3 and not held & SPADE_HONOURS
    if can_duck and hand.bids[(hand.turn + 2) % 4] != NIL:
        return NIL
    return nearest_bid(tricks, legal & ~(1 << NIL) or legal)


def _is_on_a_nil(hand: Hand, seat: int) -> bool:
    return hand.bids[seat] == NIL and not hand.tricks_won[seat]


def _card(hand: Hand, held: int, legal: int) -> int:
    partner, winners = (hand.turn + 2) % 4, legal & hand.beating
    partners_card = hand.played_by[partner] & current_trick(hand)
    if _is_on_a_nil(hand, hand.turn):
        return duck(hand, held, legal)
    if _is_on_a_nil(hand, partner):
        partner_is_safe = partners_card != 0 and hand.winning != partner
        if winners and not partner_is_safe:
            return (
                strongest(hand, held, winners & ~hand.trump or winners) if seats_to_follow(hand) else ids_of(winners)[0]
            )
    elif hand.winning == partner:
        is_high = height(hand, ids_of(partners_card)[0], unseen_cards(hand, held)) > 0.8
        if is_high or not seats_to_follow(hand):
            return weakest(hand, held, legal)
    if hand.winning >= 0 and hand.winning != partner and _is_on_a_nil(hand, hand.winning):
        return duck(hand, held, legal)
    return try_to_win(hand, held, legal)
