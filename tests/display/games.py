"""A user's game at the limits of what can be shown: long hands, long ranks, unknown suits and a gap in the deck."""

from glt_env import Deck, TrickGame, count_cards, register_game

DECK = Deck(["Acorns", "Leaves", "Bells", "Roses"], [*range(1, 11), "Under", "Over", "King"], without=["5A"])
KINGS = DECK.cards("KingA", "KingL", "KingB", "KingR")


@register_game
def long_hands():
    """Each <b>king</b> is a point."""

    def score(hand, seat):
        return count_cards(hand.won[seat] & KINGS)

    return TrickGame(deck=DECK, players=3, hand_size=17, pass_cards=4, bids=18, score=score, score_range=(0, 4))
