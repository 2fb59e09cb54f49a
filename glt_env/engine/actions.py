"""From the set of a player's choices to a mask over all the actions."""

from .bits import Bits, write
from .jit import inlined
from .row import Row


@inlined
def is_legal(game: Row, choice: int) -> bool:
    """Any number is safe to ask about."""
    return 0 <= choice < 64 and (game.legal >> choice) & 1 == 1


@inlined
def write_legal(game: Row, legal: int, out: Bits, at: int) -> int:
    if not game.num_bids:
        return write(out, at, legal, game.cards)
    at = write(out, at, 0 if game.first_action else legal, game.cards)
    return write(out, at, legal if game.first_action else 0, game.num_bids)
