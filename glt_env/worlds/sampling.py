"""From an observation to the worlds that it could have come from."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from .._checks import MAX_BATCH_SIZE, whole_number
from .._seeds import derive_seed
from ..engine.redealing import DealCounts, new_deal_counts
from ..engine.row import Rows
from ..envs.base import EnvLike, table_of
from ..envs.batch import BatchEnv, batch_holding
from ..envs.simulator import Simulator
from . import kernels

NO_DEAL_FITS = "no deal of the unseen cards fits this observation"


def redeal(
    observation: Mapping[str, ArrayLike] | ArrayLike, env: EnvLike, num_worlds: int, seed: int | None = None
) -> BatchEnv:
    """A batch in which the unseen cards lie in `num_worlds` ways, drawn uniformly from those that fit what was seen.

    An observation does not say which seat it came from, so the observer is player 0 in every world. Later hands are
    dealt afresh, and finished games stay finished. `env` gives only the options, which must be those of the
    environment that the observation came from.
    """
    table = table_of(env)
    copies = whole_number("num_worlds", num_worlds, 1, MAX_BATCH_SIZE)
    position = table.position_of(observation)
    if position["hands_left"][0] and position["tricks_done"][0] == table.setup.hand_size:
        raise ValueError("this observation shows a finished hand in an unfinished game, which no environment gives")
    worlds = sample_worlds(position, copies, seed)
    return batch_holding(Simulator(table, worlds), features=getattr(getattr(env, "unwrapped", env), "features", True))


def sample_worlds(position: Rows, count: int, seed: int | None) -> Rows:
    worlds = np.repeat(position, count)
    worlds["seed"] = np.uint64(derive_seed(seed, "redeal")) + np.arange(count, dtype=np.uint64)
    kernels.redeal_all(worlds, deal_counts(position, new_deal_counts()))
    return worlds


def deal_counts(position: Rows, counts: DealCounts) -> DealCounts:
    """What compiled code needs to draw worlds of a position. It is written to `counts`, which is costly to make."""
    if not kernels.count_worlds(position, counts):
        raise ValueError(NO_DEAL_FITS)
    return counts
