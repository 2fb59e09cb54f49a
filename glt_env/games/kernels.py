"""A table's call into compiled code."""

from ..engine.bits import LANES, Bits, read
from ..engine.jit import kernel
from ..engine.row import Rows
from .views import cards_add_up, rebuild, write_view


@kernel
def rebuild_all(observations: Bits, games: Rows, scratch: Rows, detail: int, rewritten: Bits, stride: int) -> int:
    """Rebuild each position, and write its observation again at `rewritten[index * stride:]`.

    Returns -1, or the index of an observation that no game could give.
    """
    width = observations.shape[1]
    for index in range(len(games)):
        observation, start = observations[index], index * stride
        rebuild(observation, games[index], scratch[0])
        if not cards_add_up(games[index]):
            return index
        write_view(games[index], 0, detail, rewritten, start)
        for at in range(0, width, LANES):
            entries = min(LANES, width - at)
            if read(observation, at, entries) != read(rewritten, start + at, entries):
                return index
    return -1
