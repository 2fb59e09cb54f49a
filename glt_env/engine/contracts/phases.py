"""One hand of a game with contracts: the steps that `before_play` asks for, and then the tricks."""

from ..actions import is_legal
from ..bits import ones
from ..cards import NO_CARDS, count, holds, just, lowest, suit_of
from ..inference import shown_lacking
from ..jit import compiled, inlined
from ..passing import UNSEEN_PICK
from ..phases import clear_hand, note_trick_number
from ..row import BIDDING, DISCARDING, NO_CHOICE, NOBODY, PLAYING, Row
from ..rule_calls import (
    BEFORE_PLAY,
    LEGAL_CARDS,
    TRUMP,
    allowed_cards,
    ask,
    chosen_trump,
    ends_early,
    fail,
    has_rule,
    score_hand,
)
from ..tricks import current_trick, following, hand_is_over, left_of
from . import steps
from .auction import clear_auction, make_call, num_plain, still_open
from .orders import cards_that_beat, make_trump, suit_in_order, use_own_order
from .steps import as_seat, detail, details_of, kind_of, seat_of
from .widow import clear_exchange, discard, pick_up


@compiled
def begin_hand(game: Row) -> None:
    clear_hand(game)
    clear_auction(game)
    clear_exchange(game)
    game.order = -1
    game.declarer = game.dummy = game.sits_out = game.open_seat = NOBODY
    game.turn = game.mover = left_of(game, game.dealer)

    game.turned_up = game.face_up
    if game.shows_dealers_card:
        game.turned_up = game.shown = just(game.deal[(game.dealer + 1) * game.hand_size - 1])
        game.hands[game.dealer] |= game.shown
    trump = suit_of(game.suits, lowest(game.turned_up)) if game.turned_up else game.fixed_trump
    make_trump(game, NO_CARDS if game.num_orders else trump)

    if has_rule(game, BEFORE_PLAY):
        _take_next_step(game)
    else:
        _begin_play(game, 0 if game.num_orders else -1, NOBODY)


@compiled
def _take_next_step(game: Row) -> None:
    step = ask(game, BEFORE_PLAY, 0)
    if step & -steps.IS_A_STEP != steps.IS_A_STEP:
        fail(game, BEFORE_PLAY, steps.NOT_A_STEP, step)
    if kind_of(step) == steps.CALL:
        _offer_calls(game, step)
    elif kind_of(step) == steps.START_PLAY:
        _settle_contract(game, step)
    elif kind_of(step) == steps.PICK_UP:
        if game.picked_up or not game.widow:
            fail(game, BEFORE_PLAY, steps.NO_WIDOW, step)
        game.phase, game.first_action = DISCARDING, 0
        game.turn = game.mover = seat_of(game, step)
        pick_up(game, game.turn)
    else:
        if not game.num_calls and not game.picked_up:
            fail(game, BEFORE_PLAY, steps.NO_MOVES, step)
        game.phase, game.first_action = PLAYING, 0
        _end_hand(game)


@inlined
def _offer_calls(game: Row, step: int) -> None:
    game.offered = still_open(game, details_of(step))
    if not game.offered:
        fail(game, BEFORE_PLAY, steps.NO_CALLS, step)
    if game.offered & ones(num_plain(game)) and game.in_a_row == game.most_in_a_row:
        fail(game, BEFORE_PLAY, steps.TOO_MANY_CALLS, step)
    game.phase, game.first_action = BIDDING, game.cards
    game.turn = game.mover = seat_of(game, step)


@inlined
def _settle_contract(game: Row, step: int) -> None:
    order = detail(step, steps.ORDER) - 1
    if order >= game.num_orders or (order < 0 and game.num_orders):
        fail(game, BEFORE_PLAY, steps.NO_SUCH_ORDER, step)
    game.declarer, game.dummy = as_seat(game, detail(step, steps.DECLARER)), as_seat(game, detail(step, steps.DUMMY))
    game.sits_out, shows = as_seat(game, detail(step, steps.SITS_OUT)), as_seat(game, detail(step, steps.SHOWS_HAND))
    if _seats_clash(game, shows):
        fail(game, BEFORE_PLAY, steps.CLASHING_SEATS, step)
    if shows != NOBODY:
        _show_hand(game, shows)
    _begin_play(game, order, seat_of(game, step))


@inlined
def _seats_clash(game: Row, shows: int) -> bool:
    if game.sits_out != NOBODY and game.players == 2:
        return True
    if game.dummy == NOBODY:
        return False
    is_played_for = game.declarer != NOBODY and game.declarer != game.dummy and game.declarer != game.sits_out
    return not is_played_for or game.dummy == game.sits_out or shows != NOBODY


@compiled
def _begin_play(game: Row, order: int, leader: int) -> None:
    game.phase, game.first_action = PLAYING, 0
    if order >= 0:
        use_own_order(game, order)
    elif has_rule(game, TRUMP):
        make_trump(game, chosen_trump(game))
    _give_turn(game, left_of(game, game.dealer) if leader == NOBODY else leader)
    game.leaders[0] = game.mover
    if game.mover == game.dummy:  # the declarer could not choose the lead unseen
        _show_hand(game, game.dummy)


@inlined
def _give_turn(game: Row, seat: int) -> None:
    game.mover = left_of(game, seat) if seat == game.sits_out else seat
    game.turn = game.declarer if game.mover == game.dummy else game.mover


@inlined
def _show_hand(game: Row, seat: int) -> None:
    if game.hidden_seats >> seat & 1:
        game.hands[seat] |= game.to_be_shown & ~game.shown
    game.open_seat = seat
    game.shown |= game.hands[seat]


@inlined
def legal_choices(game: Row) -> int:
    if game.phase == BIDDING:
        return game.offered
    held = game.hands[game.mover]
    if game.phase == DISCARDING:
        return held & ~game.shown
    if not held or (game.hidden_seats >> game.mover & 1 and game.mover != game.open_seat):
        return NO_CARDS
    return allowed_cards(game, held) if has_rule(game, LEGAL_CARDS) else following(game, held)


@inlined
def make_choice(game: Row, choice: int) -> None:
    if game.phase == PLAYING:
        _play_card(game, choice)
        return
    if game.phase == BIDDING:
        make_call(game, choice)
    else:
        discard(game, choice)
    if game.phase == BIDDING or game.picks_made == game.widow:
        _take_next_step(game)


@inlined
def _play_card(game: Row, card: int) -> None:
    seat = game.mover
    game.lacks[seat] |= shown_lacking(game, seat, card)
    if holds(game.beating, card):
        game.best_card, game.best_seat, game.winning, game.beating = card, seat, seat, cards_that_beat(game, card)
    if not game.led:
        game.led = suit_in_order(game, card)
    game.hands[seat] &= ~just(card)
    game.played |= just(card)
    game.played_by[seat] |= just(card)
    game.tricks[game.tricks_done] |= just(card)
    note_trick_number(game, card)

    if game.dummy != game.open_seat and game.dummy != NOBODY:
        _show_hand(game, game.dummy)
    if count(current_trick(game)) < game.players - (game.sits_out != NOBODY):
        _give_turn(game, left_of(game, seat))
    else:
        _end_trick(game)


@inlined
def _end_trick(game: Row) -> None:
    winner = game.best_seat
    game.won[winner] |= current_trick(game)
    game.tricks_won[winner] += 1
    game.tricks_done += 1
    game.leaders[game.tricks_done] = winner
    game.led, game.winning, game.beating = NO_CARDS, NOBODY, game.deck
    _give_turn(game, winner)
    if hand_is_over(game) or ends_early(game):
        _end_hand(game)


@compiled
def _end_hand(game: Row) -> None:
    game.num_tricks = game.tricks_done
    if not game.hidden_seats:  # the score may depend on the discards
        game.discards_told = game.discards
        score_hand(game)


@inlined
def recall_choice(game: Row, later: Row) -> int:
    """What the player on turn has chosen in a later position of the same hand, or NO_CHOICE if they have not."""
    if hand_is_over(game):
        return NO_CHOICE
    if game.phase == PLAYING:
        card = later.tricks[game.tricks_done] & later.played_by[game.mover] & ~game.played
        return lowest(card) if card else NO_CHOICE
    if game.phase == BIDDING:
        choice = later.calls[game.num_calls] if game.num_calls < later.num_calls else NO_CHOICE
    elif game.picks_made >= later.picks_made:
        choice = NO_CHOICE
    elif game.hidden_seats >> game.turn & 1:
        return UNSEEN_PICK
    else:
        choice = later.picks[game.picks_made]
    return choice if is_legal(game, choice) else NO_CHOICE
