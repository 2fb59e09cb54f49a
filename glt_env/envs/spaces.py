"""The Gymnasium spaces of a table."""

import numpy as np
from gymnasium import spaces

from ..games.table import Table


def observation_space(table: Table, features: bool = True) -> spaces.Dict:
    layout = table.observation if features else table.history
    return spaces.Dict(observation=_flags(layout.size), action_mask=_flags(table.setup.cards))


def action_space(table: Table) -> "spaces.Discrete[np.int64]":
    return spaces.Discrete(table.setup.cards)


def state_space(table: Table) -> spaces.Box:
    return _flags(table.state.size)


def _flags(size: int) -> spaces.Box:
    return spaces.Box(0, 1, (size,), np.int8)
