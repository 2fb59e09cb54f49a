"""Oh Hell: bid the likely tricks, win until the bid is made, and then duck."""

from glt_env import Hand, count_cards

from .card_play import duck, likely_tricks, nearest_bid, strongest, try_to_win

LUCKY_TRICKS = 1.2
"""Players who have made their bids duck, which gives the others more tricks than their cards promise."""


def oh_hell_heuristic(hand: Hand, held: int, legal: int) -> int:
    if hand.bidding:
        return nearest_bid(LUCKY_TRICKS * likely_tricks(hand, held), legal)
    if hand.tricks_won[hand.turn] == hand.bids[hand.turn]:
        return duck(hand, held, legal)
    needs_every_trick = hand.bids[hand.turn] - hand.tricks_won[hand.turn] == count_cards(held)
    if needs_every_trick and not hand.led:
        return strongest(hand, held, legal)
    return try_to_win(hand, held, legal)
