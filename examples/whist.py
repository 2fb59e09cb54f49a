"""Whist, without honours: the dealer's last card is turned up for trump.

glt train --game py:examples.whist:whist
"""

from glt_env import Deck, Hand, TrickGame, register_game

BOOK = 6


@register_game
def whist() -> TrickGame:
    """The side that takes more tricks scores a point for each one above six. Short Whist is played to 5."""

    def score(hand: Hand, seat: int) -> int:
        return max(hand.tricks_won[seat] + hand.tricks_won[(seat + 2) % 4] - BOOK, 0)

    deck = Deck(["Clubs", "Diamonds", "Hearts", "Spades"], "23456789TJQKA")
    return TrickGame(deck, 4, 13, score, (0, 7), teams=[(0, 2), (1, 3)], trump="dealers_card", counts="tricks")
