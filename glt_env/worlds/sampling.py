"""From an observation to the worlds that it could have come from."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from .._checks import MAX_BATCH_SIZE, plain_array, whole_number
from .._seeds import derive_seed
from ..engine.arrays import Flags, Floats
from ..engine.redealing import DealCounts, new_deal_counts, weights_in
from ..engine.row import Rows
from ..envs.base import EnvLike, table_of
from ..envs.batch import BatchEnv, batch_holding
from ..envs.simulator import Simulator
from ..games.table import Table
from ..games.views import Detail
from . import kernels

NO_DEAL_FITS = "no deal of the unseen cards fits this observation"
CHECKED_AT_ONCE = 2**14
MOST_DRAWS, MOST_DRAWS_FOR_ONE = 2**17, 2**24
"""How many deals are checked, beyond 16 for each world, before those that fit are used again; and while none has."""


def redeal(
    observation: Mapping[str, ArrayLike] | ArrayLike,
    env: EnvLike,
    num_worlds: int,
    seed: int | None = None,
    *,
    where: ArrayLike | None = None,
) -> BatchEnv:
    """A batch in which the unseen cards lie in `num_worlds` ways, drawn uniformly from those that fit what was seen.

    An observation does not say which seat it came from, so the observer is player 0 in every world. Later hands are
    dealt afresh, and finished games stay finished. `env` gives only the options, which must be those of the
    environment that the observation came from.

    Args:
        where: weights, [players + 1, cards]. Seats count from the observer, and the last row is for cards that nobody
            holds. Each world that fits is then drawn in proportion to the product of its unseen cards' weights.
    """
    table = table_of(env)
    copies = whole_number("num_worlds", num_worlds, 1, MAX_BATCH_SIZE)
    position = table.position_of(observation)
    if position["hands_left"][0] and position["tricks_done"][0] == position["num_tricks"][0]:
        raise ValueError("this observation shows a finished hand in an unfinished game, which no environment gives")
    worlds = sample_worlds(position, copies, seed, None if where is None else checked_weights(table, where))
    return batch_holding(Simulator(table, worlds), features=getattr(getattr(env, "unwrapped", env), "features", True))


def checked_weights(table: Table, where: ArrayLike, label: str = "where") -> Floats:
    weights, shape = plain_array(label, where), (table.num_players + 1, table.setup.cards)
    if weights.shape != shape or weights.dtype.kind not in "biuf":
        raise ValueError(f"{label} must be numbers with the shape {shape}, a row for each seat and one for nobody")
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError(f"{label} must be finite, and not negative")
    return weights.astype(np.float64)


def real_worlds(table: Table, games: Rows) -> Rows:
    """Each game as the one world that fits, with the player on turn as player 0."""
    worlds, setup = table.rebuild(Simulator(table, games).observe(detail=Detail.HISTORY)[0]), table.setup
    by_seat = {"hands": 1, "passed": 1, "deal": setup.hand_size, "picks": setup.pass_cards}
    for world, game in zip(worlds, games, strict=True):
        for name, each in by_seat.items():
            world[name] = game[name]
            world[name][: setup.players * each] = np.roll(game[name][: setup.players * each], -each * int(game["turn"]))
        for name in ("taken", "discards") if setup.widow else ():
            world[name] = game[name]
    worlds["hidden_seats"] = 0
    return worlds


def sample_worlds(position: Rows, count: int, seed: int | None, where: Floats | None = None) -> Rows:
    first_seed, counts = np.uint64(derive_seed(seed, "redeal")), deal_counts(position, where)

    def draw(start: int, number: int) -> Rows:
        worlds = np.repeat(position, number)
        worlds["seed"] = first_seed + np.arange(start, start + number, dtype=np.uint64)
        kernels.redeal_all(worlds, counts)
        return worlds

    if not need_checking(position):
        return draw(0, count)
    kept, found, drawn = [], 0, 0
    while found < count and drawn < (MOST_DRAWS + 16 * count if found else MOST_DRAWS_FOR_ONE):
        worlds = draw(drawn, min(max(count, drawn), CHECKED_AT_ONCE))
        kept.append(worlds.take(np.flatnonzero(fit_the_play(worlds))))
        found, drawn = found + len(kept[-1]), drawn + len(worlds)
    if not found:
        raise ValueError(f"none of {drawn:,} random deals of the unseen cards makes all the plays so far legal")
    worlds = joined_rows(kept).take(np.arange(count) % found)
    worlds["seed"] = first_seed + np.arange(count, dtype=np.uint64)
    return worlds


def need_checking(positions: Rows) -> bool:
    """Whether the plays may say more about a hand than which cards it lacks, as under a user's `legal_cards`."""
    return "must_if_able" in (positions.dtype.names or ()) and not positions["must_if_able"][0]


def fit_the_play(worlds: Rows) -> Flags:
    fits = np.empty(len(worlds), np.bool_)
    kernels.check_moves(worlds, worlds.take([0]), fits)
    return fits


def joined_rows(parts: Sequence[Rows]) -> Rows:
    """They are joined as bytes, since NumPy would first compare their many fields one by one."""
    return np.concatenate([part.view(np.uint8) for part in parts]).view(parts[0].dtype)


def deal_counts(position: Rows, where: Floats | None = None) -> DealCounts:
    """What compiled code needs to draw worlds of a position."""
    counts = new_deal_counts()
    if where is not None:
        by_holder = np.vstack([where[-1:], where[1:-1]]).T
        # Each card goes somewhere, so scaling its weights changes no chance. It keeps their product in range.
        largest = by_holder.max(axis=1, keepdims=True)
        weights_in(counts)[: len(by_holder), : by_holder.shape[1]] = by_holder / np.where(largest > 0, largest, 1)
    if not kernels.count_worlds(position, False, counts):
        raise ValueError(NO_DEAL_FITS + " with a weight above zero" * (where is not None))
    return counts
