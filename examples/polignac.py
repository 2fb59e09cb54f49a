"""Polignac, a French ancestor of Hearts: a short deck with uneven suits, in which the ace ranks below the jack.

Run this file to check the rules. Then, from the top of the repository:

    glt train --game py:examples.polignac:polignac --num-players 5
    glt play --game py:examples.polignac:polignac --against pimc
"""

from typing import Any, Literal

from glt_env import Deck, TrickGame, check_game, count_cards, register_game

CAPOT = 1


@register_game
def polignac(num_players: Literal[3, 4, 5] = 4) -> TrickGame:
    """Each jack that you win counts 1 against you, and JS counts 2.

    Bid 0, or bid 1 for capot, which undertakes to win every trick. Only one player may. If they succeed, they score 0
    and everyone else 5. If they fail, they score 5, and the jacks count as usual.
    """
    deck = Deck(["Clubs", "Diamonds", "Hearts", "Spades"], "789TAJQK", without=[] if num_players == 4 else ["7C", "7S"])
    hand_size = count_cards(deck.all) // num_players

    def may_bid(hand: Any, bid: int) -> bool:
        """Only one player may bid capot."""
        return bid != CAPOT or CAPOT not in hand.bids

    def score(hand: Any, seat: int) -> int:
        for player in range(hand.players):
            if hand.bids[player] == CAPOT and hand.tricks_won[player] == hand_size:
                return 0 if player == seat else 5
        jacks = count_cards(hand.won[seat] & deck.cards("JC", "JD", "JH", "JS"))
        polignac = count_cards(hand.won[seat] & deck.cards("JS"))
        return jacks + polignac + (5 if hand.bids[seat] == CAPOT else 0)

    return TrickGame(
        deck, num_players, hand_size, score, score_range=(0, 10), low_score_wins=True, bids=2, may_bid=may_bid
    )


if __name__ == "__main__":
    for players in (3, 4, 5):
        check_game("polignac", num_players=players)
    print("The rules of Polignac hold for three, four and five players.")
