"""From an observation to the worlds that it could have come from."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._checks import MAX_GAMES, whole_number
from .._seeds import derive_seed
from ..games.core.redealing import new_ways
from ..games.core.row import Games
from ..games.table import Table
from . import kernels
from .base import table_of
from .batch import BatchEnv
from .starts import no_deals

NO_DEAL_FITS = "no deal of the unseen cards fits this observation"


def redeal(
    observation: Mapping[str, ArrayLike] | ArrayLike, env: Any, num_worlds: int, seed: int | None = None
) -> BatchEnv:
    """A batch in which the unseen cards lie in `num_worlds` ways, drawn uniformly from those that fit what was seen.

    An observation does not say which seat it came from, so the observer is player 0 in every world. Later hands are
    dealt afresh, and finished games stay finished. `env` gives the game options only.
    """
    table = table_of(env)
    array = observation.get("observation") if isinstance(observation, Mapping) else observation
    copies = whole_number("num_worlds", num_worlds, 1, MAX_GAMES)
    return batch_of(table, sample_worlds(table.rebuild(np.asarray(array)[None]), copies, seed))


def sample_worlds(positions: Games, copies: int, seed: int | None) -> Games:
    """`copies` worlds in a row for each public position."""
    worlds = np.repeat(positions, copies)
    worlds["seed"] = np.uint64(derive_seed(seed, "redeal")) + np.arange(len(worlds), dtype=np.uint64)
    if not kernels.redeal_all(worlds, copies, new_ways()):
        raise ValueError(NO_DEAL_FITS)
    return worlds


def batch_of(table: Table, games: Games, copy: bool = True) -> BatchEnv:
    return BatchEnv._holding(table, games, no_deals(table), autoreset=False, copy=copy)
