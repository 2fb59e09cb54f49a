"""Schieber Jass on the Swiss deck, without melds or multipliers: an auction, six orders, and the freedom to trump.

glt train --game py:examples.schieber:schieber
"""

from glt_env import (
    Calls,
    CardPoints,
    Deck,
    Hand,
    Order,
    TrickGame,
    call_by,
    count_cards,
    ids_of,
    register_game,
    start_play,
)

SUITS = ["Eicheln", "Rosen", "Schellen", "Schilten"]
DECK = Deck(SUITS, ranks=[6, 7, 8, 9, 10, "U", "O", "K", "A"])
LETTERS = ["E", "R", "Sche", "Schi"]
TRUMP_RANKS = ["U", "9", "A", "K", "O", "10", "8", "7", "6"]
ORDERS = [Order(suit, [rank + end for rank in TRUMP_RANKS]) for suit, end in zip(SUITS, LETTERS, strict=True)]
ORDERS += [Order("Obenabe"), Order("Undenufe", ranks=["A", "K", "O", "U", 10, 9, 8, 7, 6])]
OBENABE, UNDENUFE = 4, 5
CALLS = Calls([*(order.name.lower() for order in ORDERS), "schieben"], most=2)
PUSH = CALLS.named("schieben")
ANY_GAME = PUSH - 1
WORTH = {"A": 11, "K": 4, "O": 3, "U": 2, "10": 10}
COUNTS = [CardPoints(WORTH, as_trumps={"U": 20, "9": 14}, last_trick=5)] * len(SUITS)
COUNTS += [CardPoints(WORTH | changes, last_trick=5) for changes in ({"8": 8}, {"8": 8, "A": 0, "6": 11})]


def of_rank(rank: str) -> int:
    return DECK.cards(*(rank + end for end in LETTERS))


ACES, KINGS, OBERS, UNDERS, TENS, NINES, EIGHTS, SIXES = map(of_rank, ["A", "K", "O", "U", "10", "9", "8", "6"])


def before_play(hand: Hand) -> int:
    forehand = hand.dealer + 1
    if not hand.calls:
        return call_by(forehand, ANY_GAME | PUSH)
    if hand.calls[-1] == PUSH:
        return call_by(forehand + 2, ANY_GAME)
    return start_play(order=ids_of(hand.calls[-1])[0], declarer=hand.callers[-1], leader=forehand)


def legal_cards(hand: Hand, held: int) -> int:
    """Follow suit or trump. You may not undertrump unless you hold only trumps, and the Under is never forced out."""
    trumps = held & hand.trump
    if not hand.led or trumps == held:
        return held
    if hand.led == hand.trump:
        return trumps if trumps & ~UNDERS else held
    return (held & hand.led or held & ~trumps) | trumps & hand.beating


def card_points(hand: Hand, cards: int) -> int:
    points = 4 * count_cards(cards & KINGS) + 3 * count_cards(cards & OBERS) + 2 * count_cards(cards & UNDERS)
    points += 10 * count_cards(cards & TENS) + 11 * count_cards(cards & (SIXES if hand.order == UNDENUFE else ACES))
    if hand.order >= OBENABE:
        return points + 8 * count_cards(cards & EIGHTS)
    return points + 18 * count_cards(cards & UNDERS & hand.trump) + 14 * count_cards(cards & NINES & hand.trump)


def score(hand: Hand, seat: int) -> int:
    won = hand.won[seat] | hand.won[(seat + 2) % 4]
    last_trick = 5 if (hand.winners[-1] - seat) % 2 == 0 else 0
    return card_points(hand, won) + last_trick + (100 if won == hand.deck else 0)


@register_game
def schieber() -> TrickGame:
    """Forehand names a trump suit, or Obenabe or Undenufe, which have none; or pushes the choice to their partner.

    Each side scores the points of its cards, and 5 for the last trick, which makes 157. Every trick is 100 more.
    """
    return TrickGame(
        deck=DECK,
        players=4,
        hand_size=9,
        teams=[(0, 2), (1, 3)],
        calls=CALLS,
        orders=ORDERS,
        before_play=before_play,
        legal_cards=legal_cards,
        score=score,
        score_range=(0, 257),
        counts=COUNTS,
    )
