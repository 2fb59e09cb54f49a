"""Records as arrays, for imitation and offline learning."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._checks import one_of
from .record import GameRecord, checked_record, positions_of

Arrays = dict[str, NDArray[Any]]


def records_to_arrays(records: Iterable[GameRecord], states: bool = False) -> Arrays:
    """Turn finished games of one table into arrays with a row for each move, for imitation and offline learning.

    Args:
        records: the games. They must share every option except `num_hands`.
        states: also return `states`, the whole position with its hidden cards, as `env.state()` gives it.

    Returns:
        `observations` and `masks`, as the mover saw them; `actions`; `returns`, the sum of the mover's rewards from
        that move to the end of the game; `players`, who moved; and `games`, the index of the move's record. For
        temporal-difference methods, each row is also a transition to the same player's next move: `rewards` is all that
        they are paid until then, and `next_observations` and `next_masks` are what they then see. After a player's last
        move, which `terminals` marks, that is the finished game, with no legal action.

    A match keeps each game once for every seat, so the records of an agent that plays itself with no random choices
    repeat every game. Drop the repeats, or split a test set off by the deals, and not by the records.
    """
    games = [checked_record(record) for record in records]
    one_of("states", states, (False, True))
    _check_alike(games)
    total = sum(len(record.moves) for record in games)
    arrays: Arrays = {}
    start = 0
    for index, record in enumerate(games):
        for name, part in _arrays_of(record, index, states).items():
            if name not in arrays:  # filled in place, because joining the parts would take twice the memory
                arrays[name] = np.empty((total, *part.shape[1:]), part.dtype)
            arrays[name][start : start + len(part)] = part
        start += len(record.moves)
    return arrays


def _arrays_of(record: GameRecord, index: int, states: bool) -> Arrays:
    positions = positions_of(record)
    observations, masks = positions.before.observe()
    rewards_to_come = positions.rewards[::-1].cumsum(axis=0)[::-1]
    # The rows go on past the last move, with each player's view of the finished game.
    moves, players = len(masks), np.arange(positions.before.table.num_players)
    last_views = positions.last.take(np.zeros_like(players)).observe(players)
    following = np.empty(moves, np.int64)
    for player in players:
        own = np.flatnonzero(positions.players == player)
        following[own] = [*own[1:], moves + player]
    returns = np.concatenate([rewards_to_come[np.arange(moves), positions.players], np.zeros(len(players))])
    arrays: Arrays = {
        "observations": observations,
        "masks": masks,
        "actions": np.array(record.moves, np.int64),
        "returns": returns[:moves].astype(np.float32),
        "players": positions.players,
        "games": np.full(moves, index, np.int64),
        "rewards": (returns[:moves] - returns[following]).astype(np.float32),
        "next_observations": np.concatenate([observations, last_views[0]])[following],
        "next_masks": np.concatenate([masks, last_views[1]])[following],
        "terminals": following >= moves,
    }
    if states:
        arrays["states"] = positions.before.states()
    return arrays


def _check_alike(records: list[GameRecord]) -> None:
    if not records:
        raise ValueError("there are no records to turn into arrays")
    for index, record in enumerate(records):
        if not record.finished:
            raise ValueError(
                f"record {index} has no returns, because its game is unfinished. Filter on `record.finished`."
            )
        for name, first in records[0].options.items():
            if name != "num_hands" and record.options.get(name) != first:
                raise ValueError(
                    f"record {index} has {name}={record.options.get(name)!r}, but record 0 has {first!r}. "
                    "Make separate arrays for each table."
                )
