"""What one player knows of an OpenSpiel state, as a tensor and as text."""

from functools import partial

import numpy as np

from ..._checks import whole_number
from ...display import words
from ...engine.cards import members
from ...engine.row import PASSING, Row
from ...envs.simulator import Simulator
from ...games.table import Table
from ...games.views import Detail
from .playthrough import CHANCE, Playthrough
from .state import SpielState


class Observer:
    """An observation is that of `glt_env.env`. With perfect recall, it also has the player and the earlier hands.

    Players see their cards when the deal is complete. Until then, the observation is all zeros.
    """

    def __init__(self, table: Table, perfect_recall: bool) -> None:
        self._table, self._perfect_recall = table, perfect_recall
        shapes = {name: field.shape for name, field in table.observation.fields.items()}
        if perfect_recall:
            shapes["player"] = (table.num_players,)
            if table.num_hands > 1:
                shapes["earlier_hands"] = (table.num_hands - 1, table.history.size)
        ends = np.cumsum([np.prod(shape) for shape in shapes.values()])
        self.tensor = np.zeros(ends[-1], np.float32)
        pieces = np.split(self.tensor, ends[:-1])
        self.dict = {name: piece.reshape(shape) for (name, shape), piece in zip(shapes.items(), pieces, strict=True)}

    def set_from(self, state: SpielState, player: int) -> None:
        playthrough, player = state.playthrough, self._checked(player)
        self.tensor.fill(0)
        if playthrough.player != CHANCE:
            observations, _ = playthrough.view(player)
            self.tensor[: self._table.observation.size] = observations[0]
        if not self._perfect_recall:
            return
        self.dict["player"][player] = 1
        earlier = playthrough.finished_rows()
        earlier = earlier[earlier["hands_left"] > 1]  # the last hand stays in the observation itself
        if len(earlier):
            histories, _ = Simulator(self._table, earlier).observe(
                np.full(len(earlier), player, np.int64), Detail.HISTORY
            )
            self.dict["earlier_hands"][earlier["hands_done"]] = histories

    def string_from(self, state: SpielState, player: int) -> str:
        playthrough, player = state.playthrough, self._checked(player)
        if self._perfect_recall:
            return f"player_{player}" + playthrough.lines(partial(_own_cards, playthrough, player))
        if playthrough.player == CHANCE:
            return "The cards are being dealt."
        observations, _ = playthrough.view(player)
        return words.describe(self._table, self._table.rebuild(observations))

    def _checked(self, player: int) -> int:
        return whole_number("player", player, 0, self._table.num_players - 1)


def _own_cards(playthrough: Playthrough, player: int, row: Row) -> str:
    size, players = playthrough.table.setup.hand_size, playthrough.table.num_players
    text = "holding " + playthrough.names(sorted(row["deal"][player * size :][:size]))
    if picks := playthrough.picks(row, player):
        text += f", passing {picks}"
        if row["phase"] != PASSING:
            text += f", given {playthrough.names(members(row['passed'][(player - row['pass_offset']) % players]))}"
    return text
