"""Oh Hell. To change a rule, copy this file and rename the function."""

from typing import Literal

from glt_env import Deck, Hand, TrickGame, register_game
from glt_env.games.heuristics.oh_hell import oh_hell_heuristic

SUITS, RANKS = ["Clubs", "Diamonds", "Hearts", "Spades"], "23456789TJQKA"
BONUS = 10


@register_game
def oh_hell(
    num_players: Literal[3, 4, 5] = 4, hand_size: int = 7, num_suits: Literal[1, 2, 3, 4] = 4, num_ranks: int = 13
) -> TrickGame:
    """Your bid is the number of tricks that you mean to take. The dealer, who bids last, may not make the bids add up
    to the number of tricks.

    You score 1 for each trick, and 10 more for taking exactly as many as you bid.
    """
    if not 2 <= num_ranks <= len(RANKS):
        raise ValueError(f"num_ranks must be from 2 to {len(RANKS)}, not {num_ranks}")

    def may_bid(hand: Hand, bid: int) -> bool:
        """The dealer may not make the bids add up to the number of tricks."""
        total = bid
        for earlier in hand.bids:
            total += max(earlier, 0)
        return hand.turn != hand.dealer or total != hand_size

    def score(hand: Hand, seat: int) -> int:
        tricks = hand.tricks_won[seat]
        return tricks + BONUS if tricks == hand.bids[seat] else tricks

    return TrickGame(
        deck=Deck(SUITS[:num_suits], RANKS[:num_ranks]),
        players=num_players,
        hand_size=hand_size,
        trump="turn_up",
        bids=hand_size + 1,
        may_bid=may_bid,
        score=score,
        score_range=(0, hand_size + BONUS),
        heuristic=oh_hell_heuristic,
    )
