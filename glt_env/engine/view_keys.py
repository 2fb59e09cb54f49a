"""A hash of all that the player on turn has seen of this hand, with seats counted from their own.

Tabular policies are stored under these keys, so the results must never change.
"""

import numpy as np

from .cards import NO_CARDS, count, just
from .chance import stream_for
from .history import seat_at
from .jit import inlined
from .kinds import with_contracts
from .passing import received_by
from .row import Row
from .tricks import stock_card


@inlined
def _view_key(game: Row) -> np.uint64:
    key = stream_for(np.uint64(game.hands[game.turn]), (game.dealer - game.turn) % game.players)
    for trick in range(min(game.tricks_done + 1, game.hand_size)):
        key = stream_for(key, game.tricks[trick])
    for place in range(game.seats):
        key = stream_for(key, game.played_by[seat_at(game, game.turn, place)])
    turned_up = NO_CARDS
    for depth in range(count(game.face_up)):
        turned_up |= just(stock_card(game, depth))
        if depth + 1 >= game.opening:  # the opening cards have no order, but the later ones do
            key = stream_for(key, turned_up)

    if game.pass_offset:
        key = stream_for(stream_for(key, game.pass_offset), received_by(game, game.turn))
        for done in range(game.pass_cards):
            key = stream_for(key, game.picks[game.turn * game.pass_cards + done])
    if game.num_bids:
        for place in range(game.players):
            key = stream_for(key, game.bids[seat_at(game, game.turn, place)])
    return stream_for(key, game.number_told) if game.reads_number else key


@inlined
def _key_with_contracts(game: Row) -> np.uint64:
    key = stream_for(stream_for(_view_key(game), game.shown), game.turned_up)
    for place in range(game.num_calls):
        key = stream_for(key, game.calls[place])
    if game.exchanger == game.turn:
        key = stream_for(key, game.taken)
        for done in range(game.picks_made):
            key = stream_for(key, game.picks[done])
    return key


view_key = with_contracts(_key_with_contracts, otherwise=_view_key)
