"""The rules of GREEM, for one hand. `docs/greem.md` has them in words."""

from ...engine.bits import assume
from ...engine.cards import NO_CARDS, Cards, count, suit_of, suits_of, whole_suits
from ...engine.jit import compiled, inlined
from ...engine.row import Row
from ...engine.tricks import (
    add_to_trick,
    begin_trick,
    current_trick,
    end_trick,
    following,
    hand_is_over,
    left_of,
    stock_card,
    trick_is_full,
    turn_up,
)

GAME_ID = 1
RANKS = 13
SUITS = whole_suits([RANKS] * 4)
CARDS = 4 * RANKS
_SUIT_TOPS = suits_of(SUITS)
PLACE_POINTS = (3, 2, 1, -1)
# The mean of any one to four places is a whole number of twelfths.
TWELFTHS = 12

REVEAL_TRUMP, LONGEST_SUIT = 1, 2  # the bits of `game.switches`


@inlined
def assume_the_deck(game: Row) -> None:
    """GREEM has one deck. Saying so lets the compiler work out the shared code's masks in advance."""
    assume(game.suits == _SUIT_TOPS)
    assume(game.cards == CARDS)


@inlined
def reveals_trump(game: Row) -> bool:
    return game.switches & REVEAL_TRUMP != 0


@inlined
def longest_suit_breaks_ties(game: Row) -> bool:
    return game.switches & LONGEST_SUIT != 0


@inlined
def trump_suit(game: Row) -> Cards:
    """With `reveal_trump`, the suit of the Scoring Deck card turned up last. Otherwise there is no trump."""
    return suit_of(game.suits, stock_card(game, count(game.face_up) - 1)) if reveals_trump(game) else NO_CARDS


@inlined
def legal_cards(game: Row) -> Cards:
    return following(game, game.hands[game.turn])


@compiled
def begin_hand(game: Row) -> None:
    if reveals_trump(game):
        turn_up(game)  # and so each later card is up one trick early
    begin_trick(game, left_of(game, game.dealer), trump_suit(game))


@compiled
def play_card(game: Row, card: int) -> None:
    add_to_trick(game, card)
    if not trick_is_full(game):
        return
    game.won[game.best_seat] |= current_trick(game)
    winner = end_trick(game)
    turn_up(game)
    if not hand_is_over(game):
        begin_trick(game, winner, trump_suit(game))


@inlined
def suit_worth(scoring_deck: Cards, suit: Cards) -> int:
    """Twelfths for each card won. Suits rank by their cards in the Scoring Deck, and tied ones share their places."""
    longer = level = 0
    for other in SUITS:
        longer += count(scoring_deck & other) > count(scoring_deck & suit)
        level += count(scoring_deck & other) == count(scoring_deck & suit)
    points = 0
    for place in range(longer, longer + level):
        points += PLACE_POINTS[place]
    return TWELFTHS * points // level


@inlined
def suits_tie(scoring_deck: Cards) -> bool:
    lengths = 0
    for suit in SUITS:
        lengths |= 1 << count(scoring_deck & suit)
    return count(lengths) < len(SUITS)


@inlined
def longest_pile(won: Cards) -> int:
    longest = 0
    for suit in SUITS:
        longest = max(longest, count(won & suit))
    return longest


@compiled
def hand_score(game: Row, seat: int) -> int:
    """In twelfths of a point."""
    if longest_suit_breaks_ties(game) and suits_tie(game.face_up):
        return TWELFTHS * longest_pile(game.won[seat])
    score = 0
    for suit in SUITS:
        score += count(game.won[seat] & suit) * suit_worth(game.face_up, suit)
    return score
