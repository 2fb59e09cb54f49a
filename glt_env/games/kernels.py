"""A table's call into compiled code."""

from .core.bits import Bits
from .core.jit import kernel
from .core.row import Games
from .views import rebuild, write_observation


@kernel
def rebuild_all(observations: Bits, games: Games, scratch: Games, again: Bits) -> int:
    """Returns -1, or the index of an observation that its rebuilt position would not give."""
    for index in range(len(games)):
        rebuild(observations[index], games[index], scratch[0])
        write_observation(games[index], 0, again, 0)
        differences = 0
        for place in range(len(again)):
            differences |= again[place] ^ observations[index, place]
        if differences:
            return index
    return -1
