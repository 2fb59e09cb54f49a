"""The calls of an auction. The plain calls are numbered first, and then the rising ones.

The rising calls divide an auction into runs of plain ones. `call_code` has room for the run before any rising call and
for the run after each. A call there is its number plus 1, in binary. So bridge's 319 calls fit in 648 bits.
"""

from ..bits import ones
from ..cards import NO_CARDS, highest, just
from ..jit import inlined
from ..row import Row


@inlined
def num_plain(game: Row) -> int:
    return game.num_bids - game.num_rising


@inlined
def code_bits(game: Row) -> int:
    """For one call."""
    return highest(num_plain(game)) + 1


@inlined
def code_size(game: Row) -> int:
    return (game.num_rising + 1) * game.most_in_a_row * code_bits(game)


@inlined
def rising_calls_passed(game: Row) -> int:
    """How many of them are no higher than one that has been made."""
    return highest(game.called >> num_plain(game)) + 1


@inlined
def clear_auction(game: Row) -> None:
    game.called = game.offered = NO_CARDS
    game.num_calls = game.in_a_row = 0
    for seat in range(game.players):
        game.called_by[seat] = NO_CARDS
    for word in range((code_size(game) + 63) >> 6):
        game.call_code[word] = 0


@inlined
def still_open(game: Row, calls: int) -> int:
    """Those of the calls that exist, and that no rising call has overtaken."""
    return calls & ones(game.num_bids) & ~(ones(rising_calls_passed(game)) << num_plain(game))


@inlined
def make_call(game: Row, call: int) -> None:
    if call < num_plain(game):
        start = (rising_calls_passed(game) * game.most_in_a_row + game.in_a_row) * code_bits(game)
        for bit in range(code_bits(game)):
            game.call_code[(start + bit) >> 6] |= ((call + 1) >> bit & 1) << ((start + bit) & 63)
        game.in_a_row += 1
    else:
        game.in_a_row = 0
    game.calls[game.num_calls], game.callers[game.num_calls] = call, game.turn
    game.num_calls += 1
    game.called |= just(call)
    game.called_by[game.turn] |= just(call)
