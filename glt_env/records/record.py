"""Game records: whole games that are checked against the rules, and their JSON Lines files."""

import codecs
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._checks import MAX_SEED, as_integer, did_you_mean, whole_number
from .._files import atomic_write
from ..display.names import CardParser, checked_names
from ..envs import kernels
from ..envs.base import observations_of
from ..envs.illegal import refusal
from ..envs.starts import start_games
from ..games.core.bits import flag_buffer
from ..games.core.row import Games
from ..games.table import Table

RECORD_VERSION = 1
_REQUIRED_KEYS = ("version", "options", "agents", "deals", "moves")
_KEYS = (*_REQUIRED_KEYS, "dealer")


@dataclass(frozen=True)
class GameRecord:
    """A game, or the start of one. Making a record plays its moves, so every record obeys the rules."""

    options: Mapping[str, Any]
    """Keyword arguments for `glt_env.env`, with the defaults filled in."""
    deals: Sequence[Sequence[int]]
    """One for each hand that was begun, as `reset` takes them."""
    moves: Sequence[int]
    """The real players' cards, in order of play."""
    agents: Sequence[str]
    """A name for each player."""
    dealer: int | None = None
    """Who dealt the first hand; by default, the last player."""
    hand_scores: Sequence[Sequence[float]] = field(init=False)
    """[finished hands][players], in the game's own points."""

    def __post_init__(self) -> None:
        table = table_for(self.options)
        replay = Replay(table, self.deals, self.dealer)
        settled = {
            "options": {name: value for name, value in table.options.items() if name != "on_illegal"},
            "agents": checked_names(table, self.agents),
            "dealer": int(replay.games["dealer"][0]),
            "deals": tuple(map(tuple, replay.deals[0].tolist())),
        }
        moves = tuple(self.moves)
        hands = -(-len(moves) // (table.num_players * table.setup.hand_size))
        if len(replay.deals[0]) < (needed := min(max(hands, 1), table.num_hands)):
            raise ValueError(f"the moves reach hand {needed}, which has no deal")
        scores = [tuple(hand.scores) for card in moves if (hand := replay.play(card))]
        for name, value in {**settled, "moves": tuple(map(int, moves)), "hand_scores": tuple(scores)}.items():
            object.__setattr__(self, name, value)

    @classmethod
    def from_seed(
        cls, options: Mapping[str, Any], seed: int, moves: Iterable[int], agents: Sequence[str]
    ) -> "GameRecord":
        """The game that `glt_env.env(**options).reset(seed=seed)` starts, played with these card ids."""
        table, moves = table_for(options), tuple(moves)
        replay = Replay(table, seed=whole_number("seed", seed, 0, MAX_SEED))
        deals = [replay.deal()]
        for card in moves:
            if replay.play(card) and replay.games["hands_left"][0]:
                deals.append(replay.deal())
        return cls(options, deals, moves, agents)

    @property
    def finished(self) -> bool:
        return bool(len(self.hand_scores) == self.options["num_hands"])


class Paid(NamedTuple):
    """What each player gets at the end of a hand."""

    scores: list[float]
    rewards: list[float]


class Replay:
    """One game stepped straight through the kernels, since making an environment costs more than playing a game."""

    def __init__(self, table: Table, deals: Any = None, dealer: int | None = None, seed: int = 0) -> None:
        self.table, self._moves = table, 0
        self.games: Games
        self.games, self.deals = start_games(
            table, np.array([seed], np.uint64), 0, [{"deals": deals, "dealer": dealer}]
        )
        self._results = np.zeros((2, table.num_players))
        self._view = flag_buffer(table.observation.size + table.setup.cards)

    def deal(self) -> list[int]:
        return list(self.games["deal"][0, : self.table.setup.cards].tolist())

    def observe(self, observation: NDArray[np.int8], mask: NDArray[np.int8]) -> int:
        """Write what the player on turn sees, and return that player."""
        players = self.games["turn"].astype(np.int64)
        observation[:], mask[:] = (array[0] for array in observations_of(self.table, self.games, players))
        return int(players[0])

    def play(self, action: Any) -> Paid | None:
        self._moves += 1
        card, outcome = as_integer(action), kernels.REFUSED
        if card is not None and 0 <= card < self.table.setup.cards:
            outcome = kernels.step_one(self.games, self.deals, card, True, self._results, self._view)
        if outcome == kernels.REFUSED:
            if not self.games["hands_left"][0]:
                raise ValueError(f"move {self._moves}: the game is already over")
            raise refusal(self.table, self.games[0], action, f"move {self._moves}: ")
        if outcome != kernels.PAID:
            return None
        paid = Paid(*self._results.tolist())
        self._results[:] = 0
        return paid


def table_for(options: Any) -> Table:
    if not isinstance(options, Mapping) or not all(isinstance(name, str) for name in options):
        raise ValueError(f"options must map option names to values, not {options!r:.100}")
    for name, value in options.items():
        if name == "self" or not isinstance(value, str | int | float | np.generic | None):
            raise ValueError(f"the option {name!r} cannot be {value!r:.100}")
    return _table(**options)


_table = lru_cache(maxsize=32, typed=True)(Table)
_parser = lru_cache(maxsize=32)(CardParser)


def save_records(path: str | os.PathLike[str], records: Iterable[GameRecord]) -> None:
    """Write one record a line, as they come. The file is replaced only once all are written."""
    with atomic_write(path) as file:
        for record in records:
            names = table_for(checked_record(record).options).description.card_names
            line = {
                "version": RECORD_VERSION,
                "options": record.options,
                "agents": record.agents,
                "dealer": record.dealer,
                "deals": [[names[card] for card in deal] for deal in record.deals],
                "moves": [names[card] for card in record.moves],
            }
            file.write(json.dumps(line, separators=(",", ":")).encode() + b"\n")


def checked_record(record: Any) -> GameRecord:
    if not isinstance(record, GameRecord):
        raise ValueError(f"expected a GameRecord, not {type(record).__name__}")
    return record


def load_records(path: str | os.PathLike[str]) -> list[GameRecord]:
    """Read a file of records, playing every move through the rules. An error names the line and the move."""
    records = []
    for number, line in _lines(Path(path)):
        try:
            records.append(_parsed(json.loads(line, object_pairs_hook=_without_repeats)))
        except json.JSONDecodeError as error:
            problem = f"{error.msg} at column {error.colno}; a record is one JSON object on one line"
            raise ValueError(f"{path}, line {number}: {problem}") from None
        except (ValueError, RecursionError) as error:
            raise ValueError(f"{path}, line {number}: {error}") from None
    return records


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    data = path.read_bytes()
    # Windows PowerShell writes UTF-16.
    encoding = "UTF-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "UTF-8"
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        number = data[: error.start].decode(encoding, "replace").count("\n") + 1
        raise ValueError(f"{path}, line {number}: this is not {encoding} text; save the file as UTF-8") from None
    for number, line in enumerate(re.split(r"\r*\n|\r", text), 1):
        # Joining files leaves a byte-order mark at the start of each.
        if line := line.removeprefix("\ufeff").strip():
            yield number, line


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"the key {key!r} appears twice")
        found[key] = value
    return found


def _parsed(line: Any) -> GameRecord:
    if not isinstance(line, dict) or "version" not in line:
        raise ValueError(f"this is not a game record, which is an object with the keys {', '.join(_REQUIRED_KEYS)}")
    if whole_number("version", line["version"], 1, 10**6) != RECORD_VERSION:
        raise ValueError(f"the record has version {line['version']}; this glt-env reads version {RECORD_VERSION}")
    for key in sorted(line.keys() - set(_KEYS)):
        raise ValueError(f"a record has no key {key!r}.{did_you_mean(key, _KEYS)}")
    if missing := [key for key in _REQUIRED_KEYS if key not in line]:
        raise ValueError(f"the record lacks {', '.join(missing)}")
    table = table_for(line["options"])
    for name in [name for name, value in line["options"].items() if value is None]:
        raise ValueError(f"the option {name} is null; give it a value, or leave it out for the default")
    if not isinstance(line["deals"], list):
        raise ValueError("deals must be a list of deals")
    deals = [_deal(table, deal, f"deal {hand}") for hand, deal in enumerate(line["deals"], 1)]
    moves = _cards(table, line["moves"], "moves", "move")
    return GameRecord(line["options"], deals, moves, line["agents"], line.get("dealer"))


def _deal(table: Table, names: Any, label: str) -> list[int]:
    deal, deck = _cards(table, names, label, f"{label}, card"), table.description.card_names
    if sorted(deal) != list(range(len(deck))):
        missing = " ".join(name for card, name in enumerate(deck) if card not in deal)
        problem = f"lacks {missing}" if missing else f"has {len(deal)}"
        raise ValueError(f"{label} must list each of the {len(deck)} cards once, but it {problem}")
    return deal


def _cards(table: Table, names: Any, whole: str, each: str) -> list[int]:
    if not isinstance(names, list):
        raise ValueError(f"{whole} must be a list of card names, not {names!r:.40}")
    parse, cards = _parser(table), []
    for number, name in enumerate(names, 1):
        try:
            cards.append(parse(name))
        except ValueError as error:
            raise ValueError(f"{each} {number}: {error}") from None
    return cards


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
