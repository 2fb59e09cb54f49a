"""A look one move ahead, for the displays."""

import numpy as np

from ..games.core.bits import flag_buffer
from ..games.core.row import Games
from ..games.flow import Deals
from ..games.table import Table
from . import kernels
from .starts import no_deals


def after_move(table: Table, games: Games, card: int, deals: Deals | None = None) -> Games:
    """A copy of one game after a legal card. Without `deals`, a finished hand is scored but stays on the table."""
    after, hands_left = games.copy(), games["hands_left"][0]
    if deals is None:
        after["hands_left"] = 1  # so that no new hand is dealt
    view = flag_buffer(table.observation.size + table.setup.cards)
    chosen = no_deals(table) if deals is None else deals
    kernels.step_one(after, chosen, card, True, np.zeros((2, table.num_players)), view)
    if deals is None and hands_left > 1:
        after["hands_left"] = hands_left
    return after
