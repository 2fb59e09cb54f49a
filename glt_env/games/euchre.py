"""Euchre. To change a rule, copy this file and rename the function."""

from glt_env import Calls, Deck, Hand, Order, TrickGame, call_by, ids_of, no_play, pick_up, register_game, start_play
from glt_env.games.heuristics.euchre import euchre_heuristic

SUITS = ["Clubs", "Diamonds", "Hearts", "Spades"]
DECK = Deck(SUITS, ranks="9TJQKA")
CALLS = Calls(["pass", "clubs", "diamonds", "hearts", "spades", "alone", "together"], most=9)
PASS, ALONE, TOGETHER = CALLS.named("pass"), CALLS.named("alone"), CALLS.named("together")
SUIT_CALLS = [CALLS.named(suit.lower()) for suit in SUITS]
ANY_SUIT, FIRST_SUIT = sum(SUIT_CALLS), CALLS.names.index("clubs")

# The jack of trumps is the right bower, and the other jack of its colour the left bower.
ORDERS = [
    Order("Clubs", trump=["JC", "JS", "AC", "KC", "QC", "TC", "9C"]),
    Order("Diamonds", trump=["JD", "JH", "AD", "KD", "QD", "TD", "9D"]),
    Order("Hearts", trump=["JH", "JD", "AH", "KH", "QH", "TH", "9H"]),
    Order("Spades", trump=["JS", "JC", "AS", "KS", "QS", "TS", "9S"]),
]


def remark(hand: Hand, seat: int) -> str:
    if hand.declarer < 0:
        return ""
    tricks = hand.tricks_won[seat] + hand.tricks_won[(seat + 2) % 4]
    if (seat - hand.declarer) % 2:
        return f"defenders, took {tricks}"
    ending = "" if hand.tricks_done < 5 else ", euchred" if tricks < 3 else ", a march" if tricks == 5 else ""
    return f"{'alone' if hand.called & ALONE else 'makers'}, took {tricks}{ending}"


@register_game
def euchre(stick_the_dealer: bool = True) -> TrickGame:
    """From the dealer's left, each player may pass or name the turned-up card's suit. If all pass, each may then name
    another suit. With the option stick_the_dealer, the dealer may not pass a second time.

    The first to name a suit is the maker, and that suit is trump. If it was named in the first round, the dealer picks
    up the turned-up card and discards another. The maker then plays together with their partner, or alone.

    The makers score 1 for three or four tricks, and 2 for all five, or 4 if alone. With fewer they are euchred, and the
    defenders score 2.
    """

    def offer_trump(hand: Hand) -> int:
        passes, turned_suit = len(hand.calls), SUIT_CALLS[ids_of(hand.turned_up)[0] // 6]
        speaker = hand.dealer + 1 + passes
        if passes < 4:
            return call_by(speaker, PASS | turned_suit)
        if passes == 7 and stick_the_dealer:
            return call_by(speaker, ANY_SUIT & ~turned_suit)
        if passes < 8:
            return call_by(speaker, PASS | ANY_SUIT & ~turned_suit)
        return no_play()

    def before_play(hand: Hand) -> int:
        named = hand.called & ANY_SUIT
        if not named:
            return offer_trump(hand)
        passes = hand.calls.index(named)
        maker = hand.callers[passes]
        if passes < 4 and not hand.picked_up:
            return pick_up(hand.dealer)
        if not hand.called & (ALONE | TOGETHER):
            return call_by(maker, ALONE | TOGETHER)
        resting = maker + 2 if hand.called & ALONE else None
        return start_play(order=ids_of(named)[0] - FIRST_SUIT, declarer=maker, sits_out=resting)

    def score(hand: Hand, seat: int) -> int:
        if hand.declarer < 0:
            return 0
        tricks = hand.tricks_won[hand.declarer] + hand.tricks_won[(hand.declarer + 2) % 4]
        is_a_maker = (seat - hand.declarer) % 2 == 0
        if tricks < 3:
            return 0 if is_a_maker else 2
        if not is_a_maker:
            return 0
        if tricks < 5:
            return 1
        return 4 if hand.called & ALONE else 2

    return TrickGame(
        deck=DECK,
        players=4,
        hand_size=5,
        teams=[(0, 2), (1, 3)],
        trump="turn_up",
        widow=1,
        calls=CALLS,
        orders=ORDERS,
        before_play=before_play,
        score=score,
        score_range=(0, 4),
        counts="tricks",
        remark=remark,
        heuristic=euchre_heuristic,
    )
