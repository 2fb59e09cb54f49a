"""One hand of a `TrickGame` without contracts: any pass, then any bids, then the tricks."""

from .cards import NO_CARDS, holds, just, lowest, suit_of
from .inference import shown_lacking
from .jit import compiled, inlined
from .passing import UNSEEN_PICK, deliver, next_pick, pick
from .row import BIDDING, MAX_TRICKS, NO_BID, NO_CARD, NO_CHOICE, NOBODY, PASSING, PLAYING, Row
from .rule_calls import LEGAL_CARDS, TRUMP, allowed_bids, allowed_cards, chosen_trump, has_rule, score_hand
from .tricks import (
    add_to_trick,
    begin_trick,
    card_played_next,
    cards_that_take_the_lead,
    current_trick,
    end_trick,
    following,
    hand_is_over,
    left_of,
    trick_is_full,
    whole_deck,
)

_TRICK_BITS = MAX_TRICKS.bit_length()


@inlined
def clear_hand(game: Row) -> None:
    for seat in range(game.players):
        game.passed[seat], game.bids[seat], game.tricks_won[seat] = NO_CARDS, NO_BID, 0
    for bit in range(_TRICK_BITS):
        game.trick_numbers[bit] = NO_CARDS
    game.picks_made, game.leaders[game.hand_size] = 0, NOBODY
    game.winning, game.beating = NOBODY, whole_deck(game)
    game.number_told = game.number % game.cycle


@inlined
def note_trick_number(game: Row, card: int) -> None:
    for bit in range(_TRICK_BITS):
        game.trick_numbers[bit] |= (game.tricks_done >> bit & 1) << card


@compiled
def begin_hand(game: Row) -> None:
    clear_hand(game)
    for place in range(game.players * game.pass_cards):
        game.picks[place] = NO_CARD
    game.trump = suit_of(game.suits, lowest(game.face_up)) if game.opening else game.fixed_trump
    game.turn = left_of(game, game.dealer)
    game.pass_offset = game.pass_cycle[game.number % game.cycle_length]
    if game.pass_offset:
        game.phase, game.first_action = PASSING, 0
    else:
        _begin_bidding(game)


@compiled
def _begin_bidding(game: Row) -> None:
    if game.num_bids:
        game.phase, game.first_action = BIDDING, game.cards
    else:
        _begin_play(game)


@compiled
def _begin_play(game: Row) -> None:
    game.phase, game.first_action = PLAYING, 0
    if game.opening_card != NO_CARD:
        game.turn = _show_opener(game)
    begin_trick(game, game.turn, chosen_trump(game) if has_rule(game, TRUMP) else game.trump)


@inlined
def _show_opener(game: Row) -> int:
    """Everyone learns who holds the opening card, and so that nobody else does."""
    for seat in range(game.players):
        if holds(game.hands[seat], game.opening_card):
            game.opener = seat
    for seat in range(game.players):
        if seat != game.opener:
            game.lacks[seat] |= just(game.opening_card)
    return game.opener


@inlined
def legal_choices(game: Row) -> int:
    if game.phase == BIDDING:
        return allowed_bids(game)
    held = game.hands[game.turn]  # empty if the row does not know it
    if game.phase == PASSING or not held:
        return held
    if _is_opening_lead(game):
        return just(game.opening_card)
    return allowed_cards(game, held) if has_rule(game, LEGAL_CARDS) else following(game, held)


@inlined
def _is_opening_lead(game: Row) -> bool:
    return game.opening_card != NO_CARD and not game.played


@inlined
def make_choice(game: Row, choice: int) -> None:
    if game.phase == PLAYING:
        _play_card(game, choice)
    elif game.phase == BIDDING:
        game.bids[game.turn] = choice
        was_last, game.turn = game.turn == game.dealer, left_of(game, game.turn)
        if was_last:
            _begin_play(game)
    else:
        pick(game, choice)
        if game.picks_made == game.players * game.pass_cards:
            deliver(game)
            _begin_bidding(game)


@inlined
def _play_card(game: Row, card: int) -> None:
    seat, trump = game.turn, game.trump
    lacks = game.lacks[seat] | (NO_CARDS if _is_opening_lead(game) else shown_lacking(game, seat, card))
    add_to_trick(game, card)
    game.lacks[seat] = lacks
    note_trick_number(game, card)
    if not trick_is_full(game):
        game.winning, game.beating = game.best_seat, cards_that_take_the_lead(game)
        return

    game.won[game.best_seat] |= current_trick(game)
    game.tricks_won[game.best_seat] += 1
    begin_trick(game, end_trick(game), trump)
    game.winning, game.beating = NOBODY, whole_deck(game)
    if hand_is_over(game):
        score_hand(game)


@inlined
def hand_score(game: Row, seat: int) -> int:
    return game.scores[seat]


@inlined
def recall_choice(game: Row, later: Row) -> int:
    """What the player on turn has chosen in a later position of the same hand, or NO_CHOICE if they have not."""
    if game.phase == PLAYING:
        return card_played_next(game, later)
    if game.phase == BIDDING:
        bid = later.bids[game.turn]
        return bid if bid != NO_BID and holds(game.legal, bid) else NO_CHOICE
    if game.picks_made >= later.picks_made:
        return NO_CHOICE
    if later.picks[next_pick(game)] != NO_CARD:
        return later.picks[next_pick(game)]
    game.passed[game.turn] = later.passed[game.turn]  # whoever gets the cards learns which they were, but not the order
    return UNSEEN_PICK
