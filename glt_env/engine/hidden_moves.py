"""The two kinds of move that others do not see, a pass and an exchange with the widow, under one set of names."""

from . import passing
from .cards import NO_CARDS, Cards, count
from .contracts import widow
from .jit import inlined
from .kinds import with_contracts
from .row import Row
from .tricks import stock_size


@inlined
def _unplayed_in_hand(game: Row, player: int) -> int:
    return max(game.hand_size - count(game.played_by[player]), 0)


@inlined
def _face_down_in_stock(game: Row) -> int:
    return stock_size(game) - count(game.face_up)


@inlined
def _dealers_card(game: Row, player: int) -> Cards:
    return game.turned_up if game.shows_dealers_card and player == game.dealer else NO_CARDS


@inlined
def _no_card(game: Row, player: int) -> Cards:
    return NO_CARDS


dealt_hand = with_contracts(widow.hand_before_exchange, otherwise=passing.hand_before_passing)
turned_from_hand = with_contracts(_dealers_card, otherwise=_no_card)
"""The last card that a player was dealt, if it was turned up."""

hidden_in_hand = with_contracts(widow.hidden_in_hand, otherwise=_unplayed_in_hand)
"""How many of a player's cards the others cannot see. While a pass lasts, that includes those already picked."""
hidden_in_stock = with_contracts(widow.hidden_in_stock, otherwise=_face_down_in_stock)
"""How many unseen cards nobody holds. They are the last of the row's deal."""

count_picks = with_contracts(widow.count_exchanges, otherwise=passing.count_passes)
"""The ways in which the hidden moves may have gone. It is the same however the unseen cards are shared."""
set_picks = with_contracts(widow.set_exchange, otherwise=passing.set_passes)
"""Make the hidden moves in one of those ways or, if the index is AT_RANDOM, in any."""
AT_RANDOM = -1
