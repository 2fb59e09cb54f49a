"""Manille, as in Flanders but without doubling: partners, a trump that the dealer names, and a duty to win the trick.

Run this file to check the rules. Then, from the top of the repository:

    glt train --game py:examples.manille:manille
    glt play --game py:examples.manille:manille --against pimc
"""

from typing import Any

from glt_env import Deck, TrickGame, check_game, count_cards, register_game

NAMES = ["Clubs", "Diamonds", "Hearts", "Spades"]
DECK = Deck(NAMES, ranks="789JQKAT")
TRUMPS = [0, *map(DECK.suit, NAMES)]  # by the dealer's bid
WORTH_1_TO_5 = [DECK.cards(*(rank + name[0] for name in NAMES)) for rank in "JQKAT"]


def card_points(cards: int) -> int:
    points = 0
    for place, rank in enumerate(WORTH_1_TO_5):
        points += (place + 1) * count_cards(cards & rank)
    return points


@register_game
def manille() -> TrickGame:
    """The dealer names trump with their bid: 1 for clubs, 2 diamonds, 3 hearts, 4 spades, or 0 for no trump. The others
    bid 0.

    While an opponent is winning the trick, you must beat their card if you can, with a trump if you cannot follow suit.
    If you cannot beat it, you may not throw away a trump while you hold anything else.

    A ten is worth 5, an ace 4, a king 3, a queen 2 and a jack 1, which makes 60. The team that wins more than 30 scores
    the excess, doubled if there was no trump.
    """

    def may_bid(hand: Any, bid: int) -> bool:
        """Only the dealer names trump."""
        return bid == 0 or hand.turn == hand.dealer

    def trump(hand: Any) -> int:
        bid: int = hand.bids[hand.dealer]
        return TRUMPS[bid]

    def legal_cards(hand: Any, held: int) -> int:
        """You must beat an opponent's card if you can, and may not undertrump if you can help it."""
        following: int = held & hand.led or held
        if not hand.led or hand.winning == (hand.turn + 2) % 4:
            return following
        return following & hand.beating or following & ~hand.trump or following

    def score(hand: Any, seat: int) -> int:
        excess = card_points(hand.won[seat] | hand.won[(seat + 2) % 4]) - 30
        return max(excess, 0) * (1 if hand.trump else 2)

    return TrickGame(
        deck=DECK,
        players=4,
        hand_size=8,
        teams=[(0, 2), (1, 3)],
        bids=len(TRUMPS),
        may_bid=may_bid,
        trump=trump,
        legal_cards=legal_cards,
        score=score,
        score_range=(0, 60),
    )


if __name__ == "__main__":
    check_game("manille")
    print("The rules of Manille hold.")
