"""How the answer of `before_play` is packed into one number.

From the lowest bit: the kind of step, a seat, and the details. One more bit tells it from a number that a user made up.
"""

from ..bits import ones
from ..jit import inlined
from ..row import NOBODY, Row

CALL, PICK_UP, START_PLAY, NO_PLAY = range(4)
KIND_BITS, SEAT_BITS, DETAIL_BITS = 2, 6, 54
IS_A_STEP = 1 << (KIND_BITS + SEAT_BITS + DETAIL_BITS)
WHOLE_ROUNDS = 60
"""A seat is kept modulo this, which every number of players divides."""
NO_SEAT = 63

# The details of START_PLAY, which take SEAT_BITS each. Those of CALL are a set of calls.
ORDER, DECLARER, DUMMY, SITS_OUT, SHOWS_HAND = range(5)

# What can be wrong with a step.
NOT_A_STEP, NO_CALLS, TOO_MANY_CALLS, NO_WIDOW, NO_MOVES, NO_SUCH_ORDER, CLASHING_SEATS = range(7)


@inlined
def kind_of(step: int) -> int:
    return step & ones(KIND_BITS)


@inlined
def details_of(step: int) -> int:
    return step >> (KIND_BITS + SEAT_BITS) & ones(DETAIL_BITS)


@inlined
def detail(step: int, which: int) -> int:
    return details_of(step) >> (SEAT_BITS * which) & ones(SEAT_BITS)


@inlined
def as_seat(game: Row, packed: int) -> int:
    return NOBODY if packed == NO_SEAT else packed % game.players


@inlined
def seat_of(game: Row, step: int) -> int:
    return as_seat(game, step >> KIND_BITS & ones(SEAT_BITS))
