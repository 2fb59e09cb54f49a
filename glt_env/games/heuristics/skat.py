"""Skat: bid up to the value of the best game in hand, always pick up, and put away tens or a short suit."""

from collections.abc import Callable, Sequence

from glt_env import Deck, Hand, count_cards, ids_of

from .card_play import duck
from .partnership import cheapest, play_for_side

DECK = Deck(["Clubs", "Diamonds", "Hearts", "Spades"], "789TJQKA")
SUITS = [DECK.suit(suit) for suit in ["Clubs", "Diamonds", "Hearts", "Spades"]]
JACKS_FROM_THE_BEST = [DECK.cards(name) for name in ["JC", "JS", "JH", "JD"]]
JACKS = sum(JACKS_FROM_THE_BEST)
ACES, TENS = DECK.cards("AC", "AD", "AH", "AS"), DECK.cards("TC", "TD", "TH", "TS")
PASS, RAISE, HOLD, PICK_UP, FIRST_GAME, PLAIN, OUVERT = 0, 1, 2, 3, 5, 11, 14
GRAND, NULL, BASE_VALUES = 4, 5, [12, 9, 10, 11, 24]
PLAYABLE = 17
"""The least `_strength` to bid on, before the skat improves the hand."""


def skat_heuristic(bids: Sequence[int]) -> Callable[[Hand, int, int], int]:
    """`bids` is the value of the bid after each number of raises."""

    def heuristic(hand: Hand, held: int, legal: int) -> int:
        raises = hand.calls.count(1 << RAISE)
        if hand.discarding:
            return _discard(held, _best_game(held, hand.discards, bids[raises], 1 << NULL | 31))
        if not hand.bidding:
            return _card(hand, held, legal)
        if legal >> RAISE & 1:
            return RAISE if _limit(held) >= bids[raises + 1] else PASS
        if legal >> HOLD & 1:
            return HOLD if _limit(held) >= bids[raises] else PASS
        if legal >> FIRST_GAME & 1:
            return FIRST_GAME + _best_game(held, hand.discards, bids[raises], legal >> FIRST_GAME)
        return PICK_UP if legal >> PICK_UP & 1 else PLAIN if legal >> PLAIN & 1 else OUVERT

    return heuristic


def _trumps(game: int) -> int:
    return JACKS | (SUITS[game] if game < GRAND else 0)


def _unsafe_in_null(cards: int) -> int:
    """A suit can never be forced to win if its cards are at most the 7, the 9, the jack and the king."""
    unsafe = 0
    for card in ids_of(cards):
        lower = count_cards(cards & SUITS[card // 8] & ((1 << card) - 1))
        if card % 8 > 2 * lower:
            unsafe |= 1 << card
    return unsafe


def _strength(cards: int, game: int) -> int:
    """In half points of the count that players use: trumps, jacks, aces, and tens that their ace guards."""
    if game == NULL:
        return PLAYABLE + 3 - 3 * count_cards(_unsafe_in_null(cards))
    trumps, guarded_tens = cards & _trumps(game), cards & TENS & (cards & ACES) >> 4
    jacks, side_winners = count_cards(cards & JACKS), count_cards((cards & ACES | guarded_tens) & ~trumps)
    best_jack = count_cards(cards & JACKS_FROM_THE_BEST[0])
    if game == GRAND:
        count = 4 * jacks + 3 * side_winners + best_jack - 3
        return count + (10 if count > PLAYABLE else 0)  # a safe grand is worth more than a safer suit
    return 2 * (count_cards(trumps) + jacks + count_cards(trumps & (ACES | TENS)) + side_winners) + best_jack


def _value(cards: int, game: int) -> int:
    """What the game is worth if it is just won, counting only the jacks as matadors."""
    if game == NULL:
        return 23
    run, has_the_best = 1, cards & JACKS_FROM_THE_BEST[0] != 0
    while run < 4 and (cards & JACKS_FROM_THE_BEST[run] != 0) == has_the_best:
        run += 1
    return BASE_VALUES[game] * (run + 1)


def _limit(held: int) -> int:
    """The highest bid. Without the best jack, one in the skat could shorten the run, so it counts on two at most."""
    limit = 0
    for game in range(NULL + 1):
        if _strength(held, game) >= PLAYABLE:
            limit = max(limit, _value(held if held & JACKS_FROM_THE_BEST[0] else held | JACKS_FROM_THE_BEST[2], game))
    return limit


def _best_game(held: int, discards: int, bid: int, games: int) -> int:
    best, best_strength = -1, -999
    for game in ids_of(games):
        strength = _strength(held, game) - (0 if _value(held | discards, game) >= bid else 99)
        if game == NULL:  # the discards still to come can take away unsafe cards
            strength += 3 * (count_cards(held) - 10) - 2
        if strength > best_strength:
            best, best_strength = game, strength
    return best


def _discard(held: int, game: int) -> int:
    unwanted = _unsafe_in_null(held) if game == NULL else held & ~_trumps(game) & ~ACES
    spare = unwanted or held & ~JACKS
    best, best_gain = -1, -99
    for card in ids_of(spare):
        suit = held & SUITS[card // 8] & ~JACKS
        is_a_bare_ten = game != NULL and TENS >> card & 1 == 1 and suit & ACES == 0
        gain = card % 8 - 8 * count_cards(suit) + 12 * is_a_bare_ten - 12 * (suit & ACES != 0 and game != NULL)
        if gain > best_gain:
            best, best_gain = card, gain
    return best


def _card(hand: Hand, held: int, legal: int) -> int:
    if hand.order != NULL:
        side = 1 << hand.declarer if hand.turn == hand.declarer else 7 & ~(1 << hand.declarer)
        return play_for_side(hand, held, legal, side, ACES | TENS)
    is_under_the_declarer = hand.led != 0 and hand.winning == hand.declarer
    if hand.led and (hand.turn == hand.declarer or is_under_the_declarer or not legal & hand.led):
        return duck(hand, held, legal)
    return cheapest(hand, legal, 0)
