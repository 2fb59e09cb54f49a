"""Spades. To change a rule, copy this file and rename the function."""

from glt_env import Deck, Hand, TrickGame, register_game
from glt_env.games.heuristics.spades import spades_heuristic

DECK = Deck(suits=["Clubs", "Diamonds", "Hearts", "Spades"], ranks="23456789TJQKA")
NIL = 0


def team_score(hand: Hand, seat: int, bags: int) -> int:
    partner = (seat + 2) % 4
    contract = hand.bids[seat] + hand.bids[partner]
    overtricks = hand.tricks_won[seat] + hand.tricks_won[partner] - contract
    points = -10 * contract if overtricks < 0 else 10 * contract + overtricks - 100 * ((bags + overtricks) // 10)
    for player in (seat, partner):
        if hand.bids[player] == NIL:
            points += -100 if hand.tricks_won[player] else 100
    return points


@register_game
def spades(play_to: int = 0) -> TrickGame:
    """Your bid is a number of tricks, and 0 is called nil. Partners' bids may not add up to more than 13, and their sum
    is the contract. You may not lead a spade until one has been played, unless you hold only spades.

    A team that takes fewer tricks than its contract loses 10 for each trick of the contract. Otherwise it scores 10 for
    each, and 1 for each further trick, less 100 if there are ten or more of those.

    Each nil adds 100 if its bidder takes no trick, and otherwise takes away 100. The bidder's tricks still count
    towards the contract.

    In a game to a target, the further tricks, or bags, carry over as the last digit of the total. A team then loses 100
    each time that its bags reach ten.
    """

    def may_bid(hand: Hand, bid: int) -> bool:
        """Partners' bids may not add up to more than 13."""
        return bid + hand.bids[(hand.turn + 2) % 4] <= 13

    def legal_cards(hand: Hand, held: int) -> int:
        """A spade may not be led until one has been played."""
        if not hand.led and not hand.played & hand.trump:
            return held & ~hand.trump or held
        return held & hand.led or held

    def score(hand: Hand, seat: int) -> int:
        return team_score(hand, seat, 0)

    def score_with_bags(hand: Hand, seat: int) -> int:
        return team_score(hand, seat, hand.totals[seat] % 10)

    def remark(hand: Hand, seat: int) -> str:
        team, bags, is_over = (seat % 2, seat % 2 + 2), hand.totals[seat] % 10, hand.tricks_done == 13
        bids, tricks = [hand.bids[player] for player in team], [hand.tricks_won[player] for player in team]
        words = [f"contract {sum(bids)}, took {sum(tricks)}"] if min(bids) >= 0 else []
        for bid, taken in zip(bids, tricks, strict=True):
            words += [] if bid != NIL else ["a nil failed" if taken else "a nil made" if is_over else "a nil"]
        if is_over and sum(tricks) - sum(bids) > (bags if play_to else 9):  # the total has this hand's bags by now
            words.append("100 off for ten bags")
        return ", ".join(words + ([f"bags {bags}"] if play_to else []))

    return TrickGame(
        deck=DECK,
        players=4,
        hand_size=13,
        teams=[(0, 2), (1, 3)],
        trump="Spades",
        bids=14,
        may_bid=may_bid,
        legal_cards=legal_cards,
        score=score_with_bags if play_to else score,
        score_range=(-389 if play_to else -290, 230),
        remark=remark,
        heuristic=spades_heuristic,
    )
