"""Every position of a record as one batch, from which arrays, analyses and replays are all made."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..envs.simulator import OneGame, Simulator
from .record import GameRecord, start_game, table_for


class Positions(NamedTuple):
    before: Simulator
    """A row for each move, as the game stood just before it."""
    rewards: NDArray[np.float64]
    """[moves, players]: what each move paid."""
    last: OneGame
    """The game after the record's last move."""

    @property
    def players(self) -> NDArray[np.int64]:
        """Who made each move."""
        return np.asarray(self.before.rows["turn"], np.int64)


def positions_of(record: GameRecord) -> Positions:
    table = table_for(record.options)
    game = start_game(table, deals=record.deals, dealer=record.dealer)
    rows = np.repeat(game.rows, len(record.moves))
    rewards = np.zeros((len(record.moves), table.num_players))
    for move, card in enumerate(record.moves):
        rows[move] = game.rows[0]
        if payout := game.play(card):
            rewards[move] = payout.rewards
    return Positions(Simulator(table, rows), rewards, game)
