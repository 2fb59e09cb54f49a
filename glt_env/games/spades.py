"""Spades. To change a rule, copy this file and rename the function."""

from typing import Any

from glt_env import Deck, TrickGame, register_game

DECK = Deck(suits=["Clubs", "Diamonds", "Hearts", "Spades"], ranks="23456789TJQKA")
NIL = 0


@register_game
def spades() -> TrickGame:
    """Your bid is a number of tricks, and 0 is called nil. Partners' bids may not add up to more than 13, and their sum
    is the contract. You may not lead a spade until one has been played, unless you hold only spades.

    A team that takes fewer tricks than its contract loses 10 for each trick of the contract. Otherwise it scores 10 for
    each, and 1 for each further trick, less 100 if there are ten or more of those.

    Each nil adds 100 if its bidder takes no trick, and otherwise takes away 100. The bidder's tricks still count
    towards the contract.
    """

    def may_bid(hand: Any, bid: int) -> bool:
        """Partners' bids may not add up to more than 13."""
        return bool(bid + hand.bids[(hand.turn + 2) % 4] <= 13)

    def legal_cards(hand: Any, held: int) -> int:
        """A spade may not be led until one has been played."""
        if not hand.led and not hand.played & hand.trump:
            return held & ~hand.trump or held
        return held & hand.led or held

    def score(hand: Any, seat: int) -> int:
        partner = (seat + 2) % 4
        contract: int = hand.bids[seat] + hand.bids[partner]
        overtricks: int = hand.tricks_won[seat] + hand.tricks_won[partner] - contract
        points = -10 * contract if overtricks < 0 else 10 * contract + overtricks
        if overtricks >= 10:
            points -= 100
        for player in (seat, partner):
            if hand.bids[player] == NIL:
                points += -100 if hand.tricks_won[player] else 100
        return points

    return TrickGame(
        deck=DECK,
        players=4,
        hand_size=13,
        teams=[(0, 2), (1, 3)],
        trump="Spades",
        bids=14,
        may_bid=may_bid,
        legal_cards=legal_cards,
        score=score,
        score_range=(-290, 230),
    )
