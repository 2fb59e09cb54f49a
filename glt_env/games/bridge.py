"""Duplicate contract bridge. To change a rule, copy this file and rename the function."""

from glt_env import Calls, Deck, Hand, Order, TrickGame, call_by, ids_of, no_play, register_game, start_play
from glt_env.games.heuristics.bridge import bridge_heuristic

SUITS = ["Clubs", "Diamonds", "Hearts", "Spades"]
DECK = Deck(SUITS, ranks="23456789TJQKA")
STRAINS = ["C", "D", "H", "S", "NT"]
CLUBS, DIAMONDS, HEARTS, SPADES, NO_TRUMP = range(5)
ORDERS = [*(Order(suit, trump=suit) for suit in SUITS), Order("No trump")]

BID_NAMES = [f"bid {level}{strain}" for level in range(1, 8) for strain in STRAINS]
CALLS = Calls(["pass", "double", "redouble"], rising=BID_NAMES, most=9)
PASS, DOUBLE, REDOUBLE = CALLS.named("pass"), CALLS.named("double"), CALLS.named("redouble")
BIDS, FIRST_BID = CALLS.named(*BID_NAMES), CALLS.names.index("bid 1C")
BIDS_IN = [CALLS.named(*BID_NAMES[strain::5]) for strain in range(5)]
BOOK = 6

IMPS = [20, 50, 90, 130, 170, 220, 270, 320, 370, 430, 500, 600]
IMPS += [750, 900, 1100, 1300, 1500, 1750, 2000, 2250, 2500, 3000, 3500, 4000]


def last_place_of(hand: Hand, calls: int) -> int:
    """Where in the auction one of these calls was last made, or -1."""
    place = len(hand.calls) - 1
    while place >= 0 and not hand.calls[place] & calls:
        place -= 1
    return place


def level_and_strain(bid: int) -> tuple[int, int]:
    steps = ids_of(bid)[0] - FIRST_BID
    return steps // 5 + 1, steps % 5


def before_play(hand: Hand) -> int:
    speaker, last = hand.dealer + len(hand.calls), last_place_of(hand, ~PASS)
    passes = len(hand.calls) - 1 - last
    if last < 0:
        return call_by(speaker, PASS | BIDS) if passes < 4 else no_play()
    if passes == 3:
        return play_the_contract(hand)
    if passes == 1 or hand.calls[last] == REDOUBLE:  # after one pass, the last word was partner's
        return call_by(speaker, PASS | BIDS)
    return call_by(speaker, PASS | BIDS | (REDOUBLE if hand.calls[last] == DOUBLE else DOUBLE))


def play_the_contract(hand: Hand) -> int:
    """The declarer is whoever of the last bidder's side first named the strain."""
    final = last_place_of(hand, BIDS)
    strain, first = level_and_strain(hand.calls[final])[1], final % 2
    while not hand.calls[first] & BIDS_IN[strain]:
        first += 2
    declarer = hand.callers[first]
    return start_play(order=strain, declarer=declarer, leader=declarer + 1, dummy=declarer + 2)


def is_vulnerable(hand: Hand, seat: int) -> bool:
    """Hand by hand: nobody, the dealer's side, the other side, both."""
    is_dealers_side = (seat - hand.dealer) % 2 == 0
    return hand.number == 3 or hand.number == (1 if is_dealers_side else 2)


def making_score(level: int, strain: int, doubling: int, overtricks: int, vulnerable: bool) -> int:
    a_trick = 20 if strain <= DIAMONDS else 30
    trick_score = doubling * (level * a_trick + (10 if strain == NO_TRUMP else 0))
    points = trick_score + (50 if trick_score < 100 else 500 if vulnerable else 300)
    if level == 6:
        points += 750 if vulnerable else 500
    if level == 7:
        points += 1500 if vulnerable else 1000
    if doubling == 1:
        return points + overtricks * a_trick
    return points + doubling * (25 + overtricks * (100 if vulnerable else 50))


def penalty(doubling: int, undertricks: int, vulnerable: bool) -> int:
    if doubling == 1:
        return undertricks * (100 if vulnerable else 50)
    if vulnerable:
        doubled = 200 + 300 * (undertricks - 1)
    else:
        doubled = 100 + 200 * min(undertricks - 1, 2) + 300 * max(undertricks - 3, 0)
    return doubled * doubling // 2


def score(hand: Hand, seat: int) -> int:
    if hand.declarer < 0:
        return 0
    level, strain = level_and_strain(hand.calls[last_place_of(hand, BIDS)])
    last_word = hand.calls[last_place_of(hand, ~PASS)]
    doubling = 4 if last_word == REDOUBLE else 2 if last_word == DOUBLE else 1
    overtricks = hand.tricks_won[hand.declarer] + hand.tricks_won[hand.dummy] - BOOK - level
    vulnerable = is_vulnerable(hand, hand.declarer)
    if seat == hand.declarer or seat == hand.dummy:
        return making_score(level, strain, doubling, overtricks, vulnerable) if overtricks >= 0 else 0
    return penalty(doubling, -overtricks, vulnerable) if overtricks < 0 else 0


def remark(hand: Hand, seat: int) -> str:
    words = ["vulnerable" if is_vulnerable(hand, seat) else "not vulnerable"]
    if hand.declarer < 0:
        return words[0]
    tricks = hand.tricks_won[seat] + hand.tricks_won[(seat + 2) % 4]
    if seat not in (hand.declarer, hand.dummy):
        return f"{words[0]}, took {tricks}"
    needed = BOOK + level_and_strain(hand.calls[last_place_of(hand, BIDS)])[0]
    words += {DOUBLE: ["doubled"], REDOUBLE: ["redoubled"]}.get(hand.calls[last_place_of(hand, ~PASS)], [])
    words.append(f"took {tricks} of {needed} needed")
    return ", ".join(words)


@register_game
def bridge() -> TrickGame:
    """The dealer calls first. A bid names a level and a strain, and must be higher than the last: the strains rise from
    clubs through diamonds, hearts and spades to no trump. You may double an opponent's bid, and redouble their double.
    The auction ends at three passes after any other call, or at four passes.

    The last bid is the contract, to take six tricks more than its level. The declarer is whoever of that side first
    named its strain. The player on their left leads. The declarer's partner, the dummy, then shows their cards, and the
    declarer chooses them.

    The scores are those of duplicate bridge, and go to the side that earns them. Hand by hand, the vulnerable side is
    nobody, the dealer's, the other, and both.
    """
    return TrickGame(
        deck=DECK,
        players=4,
        hand_size=13,
        teams=[(0, 2), (1, 3)],
        calls=CALLS,
        orders=ORDERS,
        before_play=before_play,
        score=score,
        score_range=(0, 7600),
        cycle=4,
        imps=IMPS,
        counts="tricks",
        remark=remark,
        heuristic=bridge_heuristic,
    )
