"""What every trick-taking game here has in common: seats, the stock, following suit and taking a trick."""

from .bits import ones
from .cards import NO_CARDS, Cards, above, count, holds, just, lowest, suit_of
from .jit import compiled, inlined
from .row import DISCARDING, NO_CHOICE, PASSING, Row


@inlined
def left_of(game: Row, seat: int) -> int:
    """The next seat clockwise. A seat that the rules play sits on the dealer's left."""
    if game.seats > game.players:
        if seat == game.dealer:
            return game.players
        if seat == game.players:
            seat = game.dealer
    return seat + 1 if seat + 1 < game.players else 0


@inlined
def are_partners(game: Row, seat: int, other: int) -> bool:
    """Everyone is their own partner."""
    return seat == other or (game.num_teams < game.players and (seat - other) % game.num_teams == 0)


@inlined
def whole_deck(game: Row) -> Cards:
    return ones(game.cards)


@inlined
def stock_size(game: Row) -> int:
    """The stock is what no player was dealt."""
    return game.cards - game.players * game.hand_size


@inlined
def stock_card(game: Row, depth: int) -> int:
    return game.deal[game.players * game.hand_size + depth]


@inlined
def turn_up(game: Row) -> Cards:
    """Turn up the stock's top card, while the stock lasts."""
    depth = count(game.face_up)
    card = just(stock_card(game, depth)) if depth < stock_size(game) else NO_CARDS
    game.face_up |= card
    return card


@compiled
def lay_out(game: Row) -> None:
    """Clear the table, hand out the deal and turn up the opening cards."""
    game.played = game.face_up = game.shown = game.led = NO_CARDS
    game.tricks_done = game.hidden_seats = 0
    game.num_tricks = game.hand_size
    for seat in range(game.seats):
        game.hands[seat] = game.played_by[seat] = game.won[seat] = game.lacks[seat] = NO_CARDS
    for place in range(game.hand_size):
        game.tricks[place] = NO_CARDS
        game.leaders[place] = -1
        for player in range(game.players):
            game.hands[player] |= just(game.deal[player * game.hand_size + place])
    for _ in range(game.opening):
        turn_up(game)


@inlined
def begin_trick(game: Row, leader: int, trump: Cards) -> None:
    game.turn = game.leaders[game.tricks_done] = leader
    game.trump = trump


@inlined
def current_trick(game: Row) -> Cards:
    return NO_CARDS if hand_is_over(game) else game.tricks[game.tricks_done]


@inlined
def following(game: Row, hand: Cards) -> Cards:
    """Follow the led suit if you can, and otherwise play anything."""
    return hand & game.led or hand


@inlined
def cards_that_take_the_lead(game: Row) -> Cards:
    """The highest trump takes a trick or, with no trump in it, the highest card of the led suit."""
    if not game.led:
        return whole_deck(game)
    if holds(game.trump, game.best_card):
        return game.trump & above(game.best_card)
    return game.trump | game.led & above(game.best_card)


@inlined
def add_to_trick(game: Row, card: int) -> None:
    seat = game.turn
    if holds(cards_that_take_the_lead(game), card):
        game.best_card, game.best_seat = card, seat
    if not game.led:
        game.led = suit_of(game.suits, card)
    elif not holds(game.led, card) and seat < game.players:
        game.lacks[seat] |= game.led
    game.hands[seat] &= ~just(card)
    game.played |= just(card)
    game.played_by[seat] |= just(card)
    game.tricks[game.tricks_done] |= just(card)
    game.turn = left_of(game, seat)


@inlined
def trick_is_full(game: Row) -> bool:
    return count(current_trick(game)) == game.seats


@inlined
def end_trick(game: Row) -> int:
    """Close a full trick, and return its winner."""
    game.tricks_done += 1
    game.led = game.trump = NO_CARDS
    return game.best_seat


@inlined
def hand_is_over(game: Row) -> bool:
    return game.tricks_done == game.num_tricks


@inlined
def is_picking(game: Row) -> bool:
    """Whether the player on turn is choosing a card that the others will not see."""
    return game.phase == PASSING or game.phase == DISCARDING


@inlined
def card_played_next(game: Row, later: Row) -> int:
    """The card that the player on turn has played in a later position of the same hand, or NO_CHOICE."""
    if hand_is_over(game) or game.turn >= game.players:
        return NO_CHOICE
    card = later.tricks[game.tricks_done] & later.played_by[game.turn] & ~game.played
    return lowest(card) if card else NO_CHOICE
