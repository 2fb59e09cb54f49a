"""Records as arrays, for imitation and offline learning."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .record import GameRecord, Replay, checked_record, table_for


def records_to_arrays(records: Iterable[GameRecord]) -> dict[str, NDArray[Any]]:
    """Finished games of one table as arrays with a row for each move, for imitation and offline learning.

    The keys are `observations` and `masks`, as the mover saw them; `actions`; `returns`, the mover's rewards from that
    move to the end of the game; `players`; and `games`, the index of the move's record.
    """
    games = _alike([checked_record(record) for record in records])
    table, total = table_for(games[0].options), sum(len(record.moves) for record in games)
    observations = np.empty((total, table.observation.size), np.int8)
    masks = np.empty((total, table.setup.cards), np.int8)
    players, returns, row = np.empty(total, np.int64), np.empty(total, np.float32), 0
    for record in games:
        replay = Replay(table_for(record.options), record.deals, record.dealer)
        rewards, rows = np.zeros((len(record.moves), table.num_players)), slice(row, row + len(record.moves))
        for move, card in enumerate(record.moves):
            players[row + move] = replay.observe(observations[row + move], masks[row + move])
            if paid := replay.play(card):
                rewards[move] = paid.rewards
        to_come = rewards[::-1].cumsum(axis=0)[::-1]
        returns[rows], row = to_come[np.arange(len(rewards)), players[rows]], rows.stop
    return {
        "observations": observations,
        "masks": masks,
        "actions": np.concatenate([record.moves for record in games], dtype=np.int64),
        "returns": returns,
        "players": players,
        "games": np.repeat(np.arange(len(games), dtype=np.int64), [len(record.moves) for record in games]),
    }


def _alike(records: list[GameRecord]) -> list[GameRecord]:
    if not records:
        raise ValueError("there are no records to turn into arrays")
    for index, record in enumerate(records):
        if not record.finished:
            raise ValueError(f"record {index} has no returns, as its game is unfinished; filter on `record.finished`")
        for name, first in records[0].options.items():
            if name != "num_hands" and record.options[name] != first:
                raise ValueError(f"record {index} has {name}={record.options[name]!r}, but record 0 has {first!r}")
    return records
