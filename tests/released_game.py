"""The user's game with which the files in `tests/data/own-game-v1` were made. Never change its rules."""

from glt_env import Deck, TrickGame, register_game

DECK = Deck(["Acorns", "Leaves"], "789T")


@register_game
def stored_game(bonus=3):
    def score(hand, seat):
        return hand.tricks_won[seat] + bonus * (hand.tricks_won[seat] == hand.bids[seat])

    return TrickGame(DECK, 2, 3, score, (0, 3 + bonus), bids=4, trump="turn_up", pass_cards=1, version=2)
