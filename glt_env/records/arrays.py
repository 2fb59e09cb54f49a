"""Records as arrays, for imitation and offline learning."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._checks import MAX_BATCH_SIZE, checked_seed, one_of, whole_number
from .record import GameRecord, checked_record, positions_of

Arrays = dict[str, NDArray[Any]]
BATCHES_MIXED = 8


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
    games = list(_alike(records))
    one_of("states", states, (False, True))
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


def records_to_batches(
    records: Iterable[GameRecord], batch_size: int = 1024, *, seed: int | None = None, states: bool = False
) -> Iterator[Arrays]:
    """The rows of `records_to_arrays`, each once, in batches that are made as they are asked for.

    Only a few batches are in memory at a time, however many records there are.

    Args:
        batch_size: the rows in each batch but the last.
        seed: shuffle the records, and mix the rows of eight batches at a time. By default, the rows come in order.
    """
    size, states = whole_number("batch_size", batch_size, 1, MAX_BATCH_SIZE), one_of("states", states, (False, True))
    games: Iterable[tuple[int, GameRecord]] = enumerate(_alike(records))
    chance = None if seed is None else np.random.default_rng(checked_seed(seed))
    if chance:
        listed = list(games)
        games = (listed[index] for index in chance.permutation(len(listed)))
    return _batches((_arrays_of(record, index, states) for index, record in games), size, chance)


def _batches(parts: Iterator[Arrays], size: int, chance: np.random.Generator | None) -> Iterator[Arrays]:
    waiting, rows = list[Arrays](), 0
    for part in chain(parts, [None]):
        if part:
            waiting.append(part)
            rows += len(part["actions"])
        if rows and (not part or rows >= BATCHES_MIXED * size):
            pool = {name: np.concatenate([each[name] for each in waiting]) for name in waiting[0]}
            order = chance.permutation(rows) if chance else np.arange(rows)
            end = rows - rows % size if part else rows
            waiting, rows = [{name: array[order[end:]] for name, array in pool.items()}], rows - end
            for start in range(0, end, size):
                yield {name: array[order[start : start + size]] for name, array in pool.items()}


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
        "next_masks": np.concatenate([masks, 0 * last_views[1]])[following],
        "terminals": following >= moves,
    }
    if states:
        arrays["states"] = positions.before.states()
    return arrays


def _alike(records: Iterable[GameRecord]) -> Iterator[GameRecord]:
    """The records, as long as they are finished games of one table."""
    first = None
    for index, record in enumerate(map(checked_record, records)):
        first = first or record.options
        if not record.finished:
            raise ValueError(
                f"record {index} has no returns, because its game is unfinished. Filter on `record.finished`."
            )
        for name in {**first, **record.options}:
            if name != "num_hands" and record.options.get(name) != first.get(name):
                raise ValueError(
                    f"record {index} has {name}={record.options.get(name)!r}, but record 0 has {first.get(name)!r}. "
                    "Make separate arrays for each table."
                )
        yield record
    if first is None:
        raise ValueError("there are no records to turn into arrays")
