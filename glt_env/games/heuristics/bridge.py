"""Bridge: natural bids with five-card majors, a strong no trump and weak jumps, but no conventions.

A bid shows the points that the side needs for it, less those that partner has shown, and a length in its suit.
"""

from glt_env import Deck, Hand, count_cards, ids_of

from .partnership import pair_of, play_for_side

DECK = Deck(["Clubs", "Diamonds", "Hearts", "Spades"], "23456789TJQKA")
SUITS = [DECK.suit(suit) for suit in ["Clubs", "Diamonds", "Hearts", "Spades"]]
HONOURS = [DECK.cards(*(rank + suit for suit in "CDHS")) for rank in "JQKA"]
PASS, DOUBLE, FIRST_BID = 0, 1, 3
CLUBS, DIAMONDS, HEARTS, SPADES, NO_TRUMP = range(5)
FIT, TO_DOUBLE = 8, 23
POINTS = 4
"""What a player has shown is a list: the length of each suit, and then the points."""

# The points that a side needs at each level, from 1. Nobody climbs past game except to a slam.
NEEDED_IN_A_MINOR = [0, 18, 18, 22, 33, 28, 33, 37]
NEEDED_IN_A_MAJOR = [0, 18, 18, 23, 25, 33, 33, 37]
NEEDED_IN_NO_TRUMP = [0, 18, 23, 25, 33, 33, 33, 37]


def bridge_heuristic(hand: Hand, held: int, legal: int) -> int:
    if not hand.bidding:
        return play_for_side(hand, held, legal, pair_of(hand), 0)
    partner = (hand.turn + 2) % 4
    if not hand.called >> FIRST_BID:
        call = _opening(held)
    elif not (hand.called_by[hand.turn] | hand.called_by[partner]) >> FIRST_BID:
        call = _overcall(hand, held, legal)
    else:
        call = _later_call(hand, held, legal)
    return call if legal >> call & 1 else PASS


def _bid(level: int, strain: int) -> int:
    return FIRST_BID + 5 * (level - 1) + strain


def _level(bid: int) -> int:
    return (bid - FIRST_BID) // 5 + 1


def _strain(bid: int) -> int:
    return (bid - FIRST_BID) % 5


def _lowest_level(legal: int, strain: int) -> int:
    level = 1
    while level < 7 and not legal >> _bid(level, strain) & 1:
        level += 1
    return level


def _high_card_points(held: int) -> int:
    points = 0
    for place in range(4):
        points += (place + 1) * count_cards(held & HONOURS[place])
    return points


def _length(held: int, suit: int) -> int:
    return count_cards(held & SUITS[suit])


def _longest(held: int) -> int:
    """Of equal suits, the higher."""
    best = CLUBS
    for suit in range(4):
        if _length(held, suit) >= _length(held, best):
            best = suit
    return best


def _is_balanced(held: int) -> bool:
    shortness = 0
    for suit in range(4):
        shortness += max(3 - _length(held, suit), 0)
    return shortness <= 1


def _stops_their_suits(hand: Hand, held: int) -> bool:
    theirs = hand.called_by[(hand.turn + 1) % 4] | hand.called_by[(hand.turn + 3) % 4]
    for bid in ids_of(theirs >> FIRST_BID << FIRST_BID):
        suit = held & SUITS[_strain(bid)] if _strain(bid) != NO_TRUMP else held
        if _high_card_points(suit) + count_cards(suit) < 5:
            return False
    return True


def _needed(level: int, strain: int) -> int:
    if strain == NO_TRUMP:
        return NEEDED_IN_NO_TRUMP[level]
    return NEEDED_IN_A_MAJOR[level] if strain >= HEARTS else NEEDED_IN_A_MINOR[level]


def _opening(held: int) -> int:
    points, suit = _high_card_points(held), _longest(held)
    if _is_balanced(held) and points >= 20:
        return _bid(2, NO_TRUMP)
    if _is_balanced(held) and 15 <= points <= 17:
        return _bid(1, NO_TRUMP)
    if points >= 12:
        better_minor = DIAMONDS if _length(held, DIAMONDS) >= max(_length(held, CLUBS), 4) else CLUBS
        return _bid(1, suit if _length(held, suit) >= 5 else better_minor)
    if points >= 6 and _length(held, suit) >= 7:
        return _bid(3, suit)
    return _bid(2, suit) if points >= 6 and _length(held, suit) == 6 and suit != CLUBS else PASS


def _overcall(hand: Hand, held: int, legal: int) -> int:
    points, suit = _high_card_points(held), _longest(held)
    if 15 <= points <= 18 and _is_balanced(held) and _stops_their_suits(hand, held) and legal >> _bid(1, NO_TRUMP) & 1:
        return _bid(1, NO_TRUMP)
    level = _lowest_level(legal, suit)
    is_unbid = not hand.called & (1 << _bid(1, suit) | 1 << _bid(2, suit))
    is_long_enough = _length(held, suit) >= max(5, 3 + level)
    return _bid(level, suit) if is_unbid and is_long_enough and points >= 5 + 3 * level else PASS


def _note_bid(bid: int, is_an_opening: bool, own: list[int], partners: list[int]) -> None:
    """Add a bid to what its bidder has shown."""
    level, strain, is_the_first = _level(bid), _strain(bid), own[POINTS] + partners[POINTS] == 0
    if is_the_first and strain == NO_TRUMP:
        own[CLUBS] = own[DIAMONDS] = own[HEARTS] = own[SPADES] = 2
        own[POINTS] = 15 if level == 1 else 20
    elif is_the_first and is_an_opening:
        own[strain] = 4 + level if level > 1 or strain >= HEARTS else 3
        own[POINTS] = 12 if level == 1 else 6
    elif is_the_first:
        own[strain], own[POINTS] = max(5, 3 + level), 5 + 3 * level
    else:
        is_a_new_suit = strain != NO_TRUMP and own[strain] <= 2 and partners[strain] <= 2
        needed = _needed(level, strain) + (3 if is_a_new_suit and level == 2 and not own[POINTS] else 0)
        own[POINTS] = max(own[POINTS], needed - partners[POINTS], 1)
        if is_a_new_suit:
            own[strain] = 4 if level == 1 else 6 if level > 3 else 5
        elif strain != NO_TRUMP:
            own[strain] = max(own[strain], FIT - partners[strain] if partners[strain] > 2 else 6)


def _highest_affordable(legal: int, strain: int, points: int) -> int:
    """Slam, game, or the best part-score that the points allow."""
    game = 3 if strain == NO_TRUMP else 4 if strain >= HEARTS else 5
    for level in range(7, 0, -1):
        if points >= _needed(level, strain) and (level <= 3 or level == game or level >= 6):
            return _bid(level, strain) if legal >> _bid(level, strain) & 1 else PASS
    return PASS


def _later_call(hand: Hand, held: int, legal: int) -> int:
    own, partners, last_bidder, last_bid = [0, 0, 0, 0, 0], [0, 0, 0, 0, 0], -1, PASS
    for place in range(len(hand.calls)):
        call, caller = ids_of(hand.calls[place])[0], hand.callers[place]
        if call >= FIRST_BID:
            if caller == hand.turn:
                _note_bid(call, last_bidder < 0, own, partners)
            elif caller == (hand.turn + 2) % 4:
                _note_bid(call, last_bidder < 0, partners, own)
            last_bidder, last_bid = caller, call

    points = _high_card_points(held) + partners[POINTS]
    points += max(_length(held, _longest(held)) - 5, 0) if points < 28 else 0  # length helps to a game, but not a slam
    is_ours = (last_bidder - hand.turn) % 2 == 0
    is_game = _needed(_level(last_bid), _strain(last_bid)) >= 25
    if is_ours and is_game and points < 33:
        return PASS
    call = _natural_bid(hand, held, legal, points, own, partners) if partners[POINTS] else PASS
    if call == PASS and not is_ours and _level(last_bid) >= 3 and points >= TO_DOUBLE and partners[POINTS]:
        return DOUBLE
    return call


def _natural_bid(hand: Hand, held: int, legal: int, points: int, own: list[int], partners: list[int]) -> int:
    """Raise a major that fits, show a suit, bid no trump, or raise a minor."""
    for suit in (SPADES, HEARTS):
        if _length(held, suit) + partners[suit] >= FIT:
            return _highest_affordable(legal, suit, points)
    for suit in (_longest(held), HEARTS, SPADES):
        level = _lowest_level(legal, suit)
        shows = 6 if own[suit] > 2 else 4 if level == 1 else 5
        needed = _needed(level, suit) + (3 if level == 2 and not own[POINTS] else 0)
        is_news = partners[suit] <= 2 and own[suit] < shows <= _length(held, suit)
        if is_news and level <= (3 if suit >= HEARTS else 2) and points >= needed:
            return _bid(level, suit)
    minor = DIAMONDS if _length(held, DIAMONDS) + partners[DIAMONDS] >= FIT else CLUBS
    has_a_fit = _length(held, minor) + partners[minor] >= FIT
    if _stops_their_suits(hand, held) and (points >= 25 or not has_a_fit):
        return _highest_affordable(legal, NO_TRUMP, points)
    return _highest_affordable(legal, minor, points) if has_a_fit else PASS
