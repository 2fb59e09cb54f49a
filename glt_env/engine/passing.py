"""Passing cards. The players pick theirs in turn, one at a time, and all the cards arrive together."""

from .cards import NO_CARDS, Cards, count, just, nth_lowest
from .chance import random_below
from .jit import compiled, inlined
from .row import NO_CARD, PASSING, Row
from .tricks import left_of

UNSEEN_PICK = 63
"""The choice that stands for another player's pick, in a row that does not know it."""


@inlined
def receiver_from(game: Row, giver: int) -> int:
    return (giver + game.pass_offset) % game.players


@inlined
def received_by(game: Row, seat: int) -> Cards:
    """The cards that have arrived."""
    giver = seat - game.pass_offset + (game.players if seat < game.pass_offset else 0)
    return NO_CARDS if game.phase == PASSING else game.passed[giver]


@inlined
def hand_before_passing(game: Row, player: int) -> Cards:
    return (game.hands[player] | game.played_by[player]) & ~received_by(game, player) | game.passed[player]


@inlined
def picks_made_by(game: Row, seat: int) -> int:
    earlier_seats = (seat - game.dealer - 1) % game.players
    return min(max(game.picks_made - earlier_seats * game.pass_cards, 0), game.pass_cards)


@inlined
def next_pick(game: Row) -> int:
    """The place in `picks` of the one that is due."""
    return game.turn * game.pass_cards + game.picks_made % game.pass_cards


@inlined
def _set_aside(game: Row, seat: int, place: int, card: int) -> None:
    game.picks[place] = card
    game.passed[seat] |= just(card)
    game.hands[seat] &= ~just(card)


@inlined
def pick(game: Row, card: int) -> None:
    if card != UNSEEN_PICK:
        _set_aside(game, game.turn, next_pick(game), card)
    game.picks_made += 1
    if game.picks_made % game.pass_cards == 0:
        game.turn = left_of(game, game.turn)


@inlined
def deliver(game: Row) -> None:
    for giver in range(game.players):
        receiver = receiver_from(game, giver)
        if not game.hidden_seats >> receiver & 1:
            game.hands[receiver] |= game.passed[giver]


# The other players' picks are part of a world, as player 0 cannot see them. Between tricks, a position may be public:
# then player 0's cards and picks are hidden too.


@inlined
def _could_have_picked(game: Row, giver: int) -> Cards:
    if game.phase == PASSING:
        return game.hands[giver]
    receiver = receiver_from(game, giver)
    is_known = receiver == 0 and not game.hidden_seats & 1
    return game.passed[giver] if is_known else game.hands[receiver] | game.played_by[receiver]


@compiled
def count_passes(game: Row) -> float:
    """The ways in which the others may have picked, in order. It is the same however the unseen cards are shared."""
    ways = 1.0
    if game.hidden_seats & 1:
        for place in range(game.picks_made):
            ways *= game.hand_size - place % game.pass_cards
        return ways
    for giver in range(1, game.players if game.pass_offset else 0):
        is_known = game.phase != PASSING and not receiver_from(game, giver)
        for done in range(picks_made_by(game, giver)):
            ways *= (game.pass_cards if is_known else game.hand_size) - done
    return ways


@compiled
def set_passes(game: Row, index: int) -> None:
    """Make the others' picks in one of the `count_passes` ways or, if `index` is negative, at random.

    While the passing lasts, their `hands` must still include what they have picked.
    """
    for giver in range(0 if game.hidden_seats & 1 else 1, game.players if game.pass_offset else 0):
        cards = _could_have_picked(game, giver)
        game.passed[giver] = NO_CARDS
        for done in range(picks_made_by(game, giver)):
            if index < 0:
                rank = random_below(game, count(cards))
            else:
                index, rank = divmod(index, count(cards))
            card = nth_lowest(cards, rank)
            cards &= ~just(card)
            _set_aside(game, giver, giver * game.pass_cards + done, card)


@compiled
def forget_passes(game: Row) -> None:
    """Undo `set_passes`."""
    for giver in range(1, game.players if game.pass_offset else 0):
        if game.phase == PASSING:
            game.hands[giver] |= game.passed[giver]
        if game.phase == PASSING or receiver_from(game, giver):
            game.passed[giver] = NO_CARDS
        for done in range(game.pass_cards):
            game.picks[giver * game.pass_cards + done] = NO_CARD
