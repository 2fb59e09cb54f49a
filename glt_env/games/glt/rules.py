"""The rules of Good Little Tricks, for one hand. `docs/good-little-tricks.md` has them in words."""

from ...engine.cards import NO_CARDS, Cards, count, highest, holds, lowest, suit_of, suits_in
from ...engine.jit import compiled, inlined
from ...engine.row import Row
from ...engine.tricks import (
    add_to_trick,
    begin_trick,
    end_trick,
    following,
    hand_is_over,
    left_of,
    trick_is_full,
    turn_up,
    whole_deck,
)

GAME_ID = 0
SUIT_SIZES = (2, 3, 4, 5, 6, 7)
DUMMY = 2
SWEEPS, LEAD_TRUMP = 1, 2  # the bits of `game.switches`


@inlined
def has_sweeps(game: Row) -> bool:
    return game.switches & SWEEPS != 0


@inlined
def may_lead_trump(game: Row) -> bool:
    return game.switches & LEAD_TRUMP != 0


@inlined
def has_dummy(game: Row) -> bool:
    return game.players == 2


@inlined
def unplayed(game: Row) -> Cards:
    """Cards in hands or in the Dummy's stack. Spares start in the Display, so they never count."""
    spares = NO_CARDS if has_dummy(game) else game.face_up
    return whole_deck(game) & ~game.played & ~spares


@inlined
def claimed(game: Row) -> Cards:
    cards = NO_CARDS
    for seat in range(game.seats):
        cards |= game.won[seat]
    return cards


@inlined
def trump_suit(game: Row) -> Cards:
    """The smallest suit that still has an unplayed card."""
    return suit_of(game.suits, lowest(unplayed(game)))


@inlined
def completed_suits(game: Row) -> Cards:
    """The suits that will lie complete in the Display once the current trick joins it."""
    return whole_deck(game) & ~suits_in(game.suits, unplayed(game)) & ~claimed(game)


@inlined
def legal_cards(game: Row) -> Cards:
    hand = game.hands[game.turn]
    if game.led:
        return following(game, hand)
    if may_lead_trump(game):
        return hand
    return hand & ~game.trump or hand  # no trump lead, unless the hand holds nothing else


@inlined
def dummy_card(line: Cards, led_suit: Cards) -> int:
    """Its line is sorted by card id. With only trumps there, the rightmost card is a trump, and it leads that."""
    if not led_suit:
        return highest(line)
    return highest(line & led_suit) if line & led_suit else lowest(line)


@compiled
def begin_hand(game: Row) -> None:
    if has_dummy(game):
        game.hands[DUMMY] = game.face_up
    begin_trick(game, left_of(game, game.dealer), trump_suit(game))
    _let_dummy_play(game)


@inlined
def play_card(game: Row, card: int) -> None:
    if not game.led and holds(game.trump, card) and not may_lead_trump(game):
        game.lacks[game.turn] |= whole_deck(game) & ~game.trump
    _put_down(game, card)
    _let_dummy_play(game)


@inlined
def _let_dummy_play(game: Row) -> None:
    while has_dummy(game) and game.turn == DUMMY and not hand_is_over(game):
        _put_down(game, dummy_card(game.hands[DUMMY], game.led))


@compiled
def _put_down(game: Row, card: int) -> None:
    add_to_trick(game, card)
    if not trick_is_full(game):
        return
    winner = end_trick(game)
    game.won[winner] |= completed_suits(game)
    if has_dummy(game):
        game.hands[DUMMY] |= turn_up(game)
    if not hand_is_over(game):
        begin_trick(game, winner, trump_suit(game))


@compiled
def hand_score(game: Row, seat: int) -> int:
    """A point for each card claimed. After a sweep, none for the sweeper and the whole deck for everyone else."""
    if has_sweeps(game):
        for sweeper in range(game.seats):
            if game.won[sweeper] == whole_deck(game):
                return 0 if seat == sweeper else game.cards
    return count(game.won[seat])
