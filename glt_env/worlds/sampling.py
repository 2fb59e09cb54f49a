"""From an observation to the worlds that it could have come from."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from .._checks import MAX_BATCH_SIZE, whole_number
from .._seeds import derive_seed
from ..engine.redealing import new_deal_counts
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


def sample_worlds(positions: Rows, copies: int, seed: int | None) -> Rows:
    """`copies` worlds in a row for each public position."""
    worlds = np.repeat(positions, copies)
    worlds["seed"] = np.uint64(derive_seed(seed, "redeal")) + np.arange(len(worlds), dtype=np.uint64)
    if not kernels.redeal_all(worlds, copies, new_deal_counts()):
        raise ValueError(NO_DEAL_FITS)
    return worlds
