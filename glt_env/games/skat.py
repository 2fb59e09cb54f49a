"""Skat. To change a rule, copy this file and rename the function."""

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
    no_play,
    pick_up,
    register_game,
    start_play,
)
from glt_env.games.heuristics.skat import skat_heuristic

SUITS = ["Clubs", "Diamonds", "Hearts", "Spades"]
DECK = Deck(SUITS, ranks="789TJQKA")
JACKS = ["JC", "JS", "JH", "JD"]
TRUMPS = [*([*JACKS, *(rank + suit[0] for rank in "ATKQ987")] for suit in SUITS), JACKS]
ORDERS = [Order(name, trumps, ranks="789QKTA") for name, trumps in zip([*SUITS, "Grand"], TRUMPS, strict=True)]
ORDERS += [Order("Null")]
NULL_ORDER = 5
BASE_VALUES = [12, 9, 10, 11, 24]
CARD_POINTS = {"A": 11, "T": 10, "K": 4, "Q": 3, "J": 2}
WORTH = [(points, DECK.cards(*(rank + suit[0] for suit in SUITS))) for rank, points in CARD_POINTS.items()]

GAME_NAMES = [order.name.lower() for order in ORDERS]
ANNOUNCEMENTS = ["plain", "schneider", "schwarz", "ouvert"]
CALLS = Calls(["pass", "raise", "hold", "pick up", "hand", *GAME_NAMES, *ANNOUNCEMENTS], most=131)
PASS, RAISE, HOLD, PICK_UP, HAND = (CALLS.named(name) for name in ["pass", "raise", "hold", "pick up", "hand"])
PLAIN, SCHNEIDER, SCHWARZ, OUVERT = (CALLS.named(name) for name in ANNOUNCEMENTS)
FIRST_GAME = CALLS.names.index("clubs")
ANY_GAME, NULL, ANY_ANNOUNCEMENT = CALLS.named(*GAME_NAMES), CALLS.named("null"), CALLS.named(*ANNOUNCEMENTS)

# Every value that a game can have, after a 0 for no bid. A suit goes up to 18 times its base, and grand to 11 times.
_VALUES = {base * times for base in BASE_VALUES for times in range(2, 12 if base == 24 else 19)}
BIDS = [0, *sorted(_VALUES | {23, 35, 46, 59})]


def the_bid(hand: Hand) -> int:
    return BIDS[hand.calls.count(RAISE)]


def has_passed(hand: Hand, seat: int) -> bool:
    return hand.called_by[seat] & PASS != 0


def null_value(hand: Hand, ouvert: bool) -> int:
    if hand.called & HAND:
        return 59 if ouvert else 35
    return 46 if ouvert else 23


def before_play(hand: Hand) -> int:
    """Middlehand speaks to forehand, and then the dealer speaks to whoever is left."""
    forehand, middlehand = (hand.dealer + 1) % 3, (hand.dealer + 2) % 3
    answerer = middlehand if has_passed(hand, forehand) else forehand
    speaker = hand.dealer if has_passed(hand, forehand) or has_passed(hand, middlehand) else middlehand
    if has_passed(hand, answerer):
        return declare(hand, speaker) if hand.called & RAISE else no_play()
    if has_passed(hand, speaker):
        return declare(hand, answerer) if hand.called & RAISE else call_by(forehand, PASS | RAISE)
    if hand.calls and hand.calls[-1] == RAISE:
        return call_by(answerer, PASS | HOLD)
    if the_bid(hand) == BIDS[-1]:
        return declare(hand, answerer)
    return call_by(speaker, PASS | RAISE)


def declare(hand: Hand, declarer: int) -> int:
    game = hand.called & ANY_GAME
    if not hand.called & (PICK_UP | HAND):
        return call_by(declarer, PICK_UP | HAND)
    if hand.called & PICK_UP and not hand.picked_up:
        return pick_up(declarer)
    if not game:
        return call_by(declarer, ANY_GAME if null_value(hand, True) >= the_bid(hand) else ANY_GAME & ~NULL)
    if not hand.called & ANY_ANNOUNCEMENT:
        if game == NULL:
            return call_by(declarer, PLAIN | OUVERT if null_value(hand, False) >= the_bid(hand) else OUVERT)
        if hand.called & HAND:
            return call_by(declarer, ANY_ANNOUNCEMENT)
    face_up = declarer if hand.called & OUVERT else None
    return start_play(order=ids_of(game)[0] - FIRST_GAME, declarer=declarer, shows_hand=face_up)


def ends_early(hand: Hand) -> bool:
    return hand.order == NULL_ORDER and hand.tricks_won[hand.declarer] > 0


def card_points(cards: int) -> int:
    total = 0
    for points, rank in WORTH:
        total += points * count_cards(cards & rank)
    return total


def matadors(hand: Hand, cards: int) -> int:
    """The run of top trumps that these cards have, or lack."""
    has_the_best, run = cards & DECK.cards("JC") != 0, count_cards(hand.trump)
    for card in ids_of(hand.trump & ~cards if has_the_best else hand.trump & cards):
        run = min(run, count_cards(hand.higher[card]))
    return run


def result(hand: Hand) -> int:
    """The game's value if it is won, and twice that below zero if it is lost."""
    tricks = hand.tricks_won[hand.declarer]
    if hand.order == NULL_ORDER:
        value = null_value(hand, hand.called & OUVERT != 0)
        return -2 * value if tricks else value

    skat = DECK.all & ~hand.played
    points = card_points(hand.won[hand.declarer] | skat)
    announced = 3 if hand.called & OUVERT else 2 if hand.called & SCHWARZ else 1 if hand.called & SCHNEIDER else 0
    reached = 2 if tricks in (0, 10) else 1 if points <= 30 or points >= 90 else 0
    is_won = tricks == 10 if announced >= 2 else points >= (90 if announced else 61)

    times = matadors(hand, hand.played_by[hand.declarer] | skat) + 1 + (hand.called & HAND != 0)
    times += max(reached, min(announced, 2)) + announced
    base = BASE_VALUES[hand.order]
    if base * times < the_bid(hand):  # overbid: lost at the least multiple of the base that reaches the bid
        return -2 * base * ((the_bid(hand) + base - 1) // base)
    return base * times if is_won else -2 * base * times


def remark(hand: Hand, seat: int) -> str:
    if seat == hand.declarer:
        said = [name for name in ["hand", *ANNOUNCEMENTS[1:]] if hand.called & CALLS.named(name)]
        is_over = hand.tricks_done == 10 or ends_early(hand)
        cards = hand.won[seat] | (DECK.all & ~hand.played if is_over else 0)  # the skat is known only then
        points = [] if hand.order == NULL_ORDER else [f"{card_points(cards)} card points"]
        verdict = [f"{'won' if result(hand) > 0 else 'lost'} {abs(result(hand))}"] if is_over else []
        return ", ".join([f"bid {the_bid(hand)}", *said, *points, *verdict])
    if hand.declarer >= 0:
        return "" if hand.order == NULL_ORDER else f"{card_points(hand.won[seat])} card points"
    if has_passed(hand, seat):
        return "passed"
    if seat == hand.turn and hand.bidding and before_play(hand) == call_by(seat, PASS | RAISE):
        return f"may raise to {BIDS[hand.calls.count(RAISE) + 1]}"
    if seat == hand.turn and hand.bidding and before_play(hand) == call_by(seat, PASS | HOLD):
        return f"may hold {the_bid(hand)}"
    own = [place for place, caller in enumerate(hand.callers) if caller == seat]
    return f"bid {BIDS[hand.calls[: own[-1] + 1].count(RAISE)]}" if own else ""


@register_game
def skat(tournament: bool = True) -> TrickGame:
    """The two cards left over are the skat. Forehand is on the dealer's left, and middlehand is next. Middlehand speaks
    to forehand: a raise goes to the next value that a game can have, from 18, and forehand holds it or passes. The
    dealer then speaks to whoever is left. If nobody has bid, forehand may still raise to 18.

    The winner is the declarer, and plays against the other two. They pick up the skat and discard two cards, or play
    from the hand. Either way, those two cards count for them. They then name a suit, grand or null. From the hand they
    may announce schneider, schwarz or ouvert, and a null may always be ouvert. In ouvert their cards are shown.

    An ace is worth 11 card points, a ten 10, a king 4, a queen 3 and a jack 2. The declarer needs 61, or 90 if they
    announced schneider, or every trick for schwarz or ouvert. In null they must take no trick.

    A game's value is its base (diamonds 9, hearts 10, spades 11, clubs 12, grand 24) times a sum: the run of top trumps
    that the declarer held or lacked, skat included, and 1 each for game, hand, schneider, schwarz and each level
    announced. Null is worth 23, or 35 from the hand, 46 ouvert, and 59 for both.

    The declarer scores the value, or loses twice as much. A game that is worth less than the bid is lost. With the
    option tournament, a win gains 50 more, and a loss costs 50 more and gives each defender 40.
    """

    def score(hand: Hand, seat: int) -> int:
        if hand.declarer < 0:
            return 0
        value = result(hand)
        if seat != hand.declarer:
            return 40 if tournament and value < 0 else 0
        if not tournament:
            return value
        return value + 50 if value > 0 else value - 50

    return TrickGame(
        deck=DECK,
        players=3,
        hand_size=10,
        widow=2,
        calls=CALLS,
        orders=ORDERS,
        before_play=before_play,
        ends_early=ends_early,
        score=score,
        score_range=(-590, 314) if tournament else (-540, 264),
        counts=[*[CardPoints(CARD_POINTS)] * NULL_ORDER, "null"],
        remark=remark,
        heuristic=skat_heuristic(BIDS),
    )
