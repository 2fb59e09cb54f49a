"""A small cooperative game: everyone is on one team, and tries to take the same number of tricks.

glt train --game py:examples.fair_shares:fair_shares
"""

from glt_env import Deck, Hand, TrickGame, register_game

PLAYERS, SHARE = 3, 2


@register_game
def fair_shares() -> TrickGame:
    """The team scores 1 for each player who takes exactly two tricks, and 2 more if they all do. Nobody may speak."""

    def score(hand: Hand, seat: int) -> int:
        content = hand.tricks_won.count(SHARE)
        return content + (2 if content == PLAYERS else 0)

    deck = Deck(["Red", "Green", "Blue"], "123456")
    return TrickGame(deck, PLAYERS, PLAYERS * SHARE, score, (0, 5), teams=[range(PLAYERS)], trump="Red")
