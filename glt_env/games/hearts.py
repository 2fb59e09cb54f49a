"""Hearts. To change a rule, copy this file and rename the function."""

from typing import Literal

from glt_env import Deck, Hand, TrickGame, count_cards, register_game
from glt_env.games.heuristics.hearts import hearts_heuristic

DECK = Deck(suits=["Clubs", "Diamonds", "Hearts", "Spades"], ranks="23456789TJQKA")
HEARTS, QUEEN, JACK = DECK.suit("Hearts"), DECK.cards("QS"), DECK.cards("JD")
PENALTIES = HEARTS | QUEEN
PASSES = {"rotate": (1, 3, 2, 0), "left": (1,), "right": (3,), "across": (2,), "nobody": (0,)}


def remark(hand: Hand, seat: int) -> str:
    return "shot the moon" if hand.won[seat] & PENALTIES == PENALTIES else ""


@register_game
def hearts(
    pass_to: Literal["rotate", "left", "right", "across", "nobody"] = "rotate", jack_of_diamonds: bool = False
) -> TrickGame:
    """On the first trick you may not play a heart or QS, unless you have no other legal card. You may not lead a heart
    until a heart or QS has been played, unless you hold only hearts.

    Each heart that you win counts 1 against you, and QS counts 13. But if you win all 26 points, you shoot the moon:
    you score 0, and everyone else 26. With the option jack_of_diamonds, whoever wins JD then scores 10 less.
    """

    def legal_cards(hand: Hand, held: int) -> int:
        """Hearts and QS are barred from the first trick, and hearts may not be led until one of those is played."""
        if held & hand.led:
            return held & hand.led
        if hand.tricks_done == 0:
            return held & ~PENALTIES or held
        if not hand.led and not hand.played & PENALTIES:
            return held & ~HEARTS or held
        return held

    def score(hand: Hand, seat: int) -> int:
        points = count_cards(hand.won[seat] & HEARTS) + 13 * count_cards(hand.won[seat] & QUEEN)
        for player in range(hand.players):
            if hand.won[player] & PENALTIES == PENALTIES:
                points = 0 if player == seat else 26
        return points - 10 if jack_of_diamonds and hand.won[seat] & JACK else points

    return TrickGame(
        deck=DECK,
        players=4,
        hand_size=13,
        pass_cards=3,
        pass_to=PASSES[pass_to],
        opening_card="2C",
        legal_cards=legal_cards,
        score=score,
        score_range=(-10 if jack_of_diamonds else 0, 26),
        low_score_wins=True,
        remark=remark,
        heuristic=hearts_heuristic(jack_of_diamonds),
    )
