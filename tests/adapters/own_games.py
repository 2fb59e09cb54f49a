"""A game as a user would write it, with all that the adapters must carry: a pass, bids, teams and a hidden stock."""

from glt_env import Deck, TrickGame


def duets(hand_size=3, players=4, trump="turn_up"):
    """A team scores a point for each trick, and five for making its bids exactly. Glück auf!"""

    def score(hand, seat):
        partner = (seat + 2) % 4
        tricks = hand.tricks_won[seat] + hand.tricks_won[partner]
        return tricks + 5 * (tricks == hand.bids[seat] + hand.bids[partner])

    return TrickGame(
        deck=Deck(suits=["Acorns", "Leaves", "Bells"], ranks="789UO"),
        players=players,
        hand_size=hand_size,
        score=score,
        score_range=(0, hand_size + 5),
        trump=trump,
        teams=[(0, 2), (1, 3)],
        pass_cards=1,
        pass_to=(1, 0, 2),
        bids=hand_size + 1,
    )
