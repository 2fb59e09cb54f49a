"""Each game's own random stream (SplitMix64). A seed's deals depend on this file, so its results never change."""

import numpy as np

from .cards import Cards, count, nth_lowest
from .jit import compiled, inlined
from .row import Row

_STEP = np.uint64(0x9E3779B97F4A7C15)


@inlined
def _mix(value: np.uint64) -> np.uint64:
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(31))


@inlined
def stream_for(key: np.uint64, index: int | np.uint64) -> np.uint64:
    """The start of one of a key's many independent streams."""
    return _mix(_mix(key + _STEP) + np.uint64(index))


@inlined
def scaled(stream: np.uint64, limit: int) -> int:
    """A whole number below `limit`, from a well-mixed value. Uneven by at most `limit` in 2**32."""
    return np.int64(((stream >> np.uint64(32)) * np.uint64(limit)) >> np.uint64(32))  # type: ignore[return-value]


@inlined
def _advance(game: Row) -> np.uint64:
    game.stream += _STEP
    return _mix(game.stream)


@inlined
def random_below(game: Row, limit: int) -> int:
    return scaled(_advance(game), limit)


@inlined
def random_fraction(game: Row) -> float:
    return float(_advance(game) >> np.uint64(11)) / 2.0**53


@inlined
def random_card(game: Row, cards: Cards) -> int:
    return nth_lowest(cards, random_below(game, count(cards)))


@compiled
def shuffle(game: Row) -> None:
    """Fill in the deal from the seed, the episode and the hand's number alone, so that no move can change it."""
    game.stream = stream_for(stream_for(game.seed, game.episode), game.hands_done)
    for card in range(game.cards):
        place = random_below(game, card + 1)
        game.deal[card] = game.deal[place]
        game.deal[place] = card
