"""Whether, in a rebuilt position, no card is in two places and the known hands fit their players' moves."""

from ..engine.cards import count
from ..engine.jit import inlined
from ..engine.kinds import with_contracts
from ..engine.passing import picks_made_by, received_by
from ..engine.row import PASSING, Row


@inlined
def _add_up(game: Row) -> bool:
    hand, placed = game.hands[0], game.face_up
    for player in range(game.players):
        if game.played_by[player] & placed:
            return False
        placed |= game.played_by[player]
    own, passed, received = hand | game.played_by[0], game.passed[0], received_by(game, 0)
    if own & passed or received & ~own or hand & placed or (hand & game.lacks[0] and not game.misread):
        return False
    if game.pass_offset and count(passed) != picks_made_by(game, 0):
        return False
    if game.phase == PASSING:
        return count(own | passed) == game.hand_size
    return count(own) == game.hand_size and count(received) == count(passed)


@inlined
def _add_up_with_contracts(game: Row) -> bool:
    placed = game.face_up & ~game.shown | game.discards
    for seat in range(game.players):
        own = game.hands[seat] | game.played_by[seat]
        size = game.hand_size + (game.widow - game.picks_made if seat == game.exchanger else 0)
        is_known = seat == 0 or seat == game.open_seat
        if own & placed or count(own) > size or (is_known and count(own) < size):
            return False
        if game.hands[seat] & game.lacks[seat] and not game.misread:
            return False
        placed |= own
    return True


cards_add_up = with_contracts(_add_up_with_contracts, otherwise=_add_up)
