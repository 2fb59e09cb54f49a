"""Game records, and the replay that checks one against the rules and gives its positions."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from typing import Any, ClassVar, NamedTuple

import numpy as np

from .._checks import MAX_SEED, as_integer, as_real, is_list, whole_number
from ..display.names import checked_names
from ..engine.arrays import Floats, Integers
from ..engine.row import legal_actions
from ..envs.illegal import IllegalActionError, refusal
from ..envs.simulator import OneGame, Simulator
from ..games.registry import BUILT_IN_NAMES
from ..games.table import Table
from .claims import claimed

TRANSFER = "To score its moves by today's rules, load it from a file with transfer=True, or --transfer in a command."


@dataclass(frozen=True, repr=False)
class GameRecord:
    """A game, or the start of one, which can be replayed without a seed or an agent.

    Making a record plays its moves through the rules, so an illegal game cannot be recorded.
    """

    options: Mapping[str, Any]
    """Keyword arguments for `glt_env.env`, with the defaults filled in."""
    deals: Sequence[Sequence[int]]
    """The card ids of each hand that was begun. A deal may be given in any form that `reset` takes."""
    moves: Sequence[int]
    """The real players' actions in order: passed cards, bids and played cards. They may be given by name."""
    agents: Sequence[str]
    """A name for each player. Names are only ever shown, and never loaded as agents."""
    dealer: int | None = None
    """Who dealt the first hand. By default, the last player."""
    first_hand: int = field(default=0, kw_only=True)
    """The number of the first hand, which `reset` takes as the option `hand`. The pass follows it."""
    game_version: int | None = field(default=None, kw_only=True)
    """The version of the game's rules. By default, that of the registered game."""
    rules_digest: str | None = field(default=None, kw_only=True)
    """`env.rules_digest` of the rules that it was played by. By default, that of the registered game."""
    claim: int | None = field(default=None, kw_only=True)
    """The declarer's total of tricks, the dummy's included, if a single hand stopped early with a known result."""
    participant: str | None = field(default=None, kw_only=True)
    """The code of the person who played it, in a study."""
    study: Mapping[str, str] | None = field(default=None, kw_only=True)
    """What a study noted about the game, such as how it ended."""
    started: str | None = field(default=None, kw_only=True)
    """When it began, in ISO 8601, such as "2026-03-01T14:05:00+00:00"."""
    seconds: Sequence[float] | None = field(default=None, kw_only=True)
    """How long its player took over each move."""
    hand_scores: Sequence[Sequence[float]] = field(init=False)
    """[finished hands][players], in the game's own points."""
    _names: ClassVar[tuple[str, ...]] = ()
    """The actions' names, kept so that a record can be saved whatever becomes of its game."""

    def __post_init__(self) -> None:
        table = table_of_record(self)
        game = _start(table, deals=self.deals, dealer=self.dealer, hand=self.first_hand)
        dealer = int(game.row["dealer"])
        played = _replay(game, tuple(self.moves), game.deals.shape[1], self.claim)
        settled = {
            "options": {name: value for name, value in table.options.items() if name != "on_illegal"},
            "agents": checked_names(table, self.agents),
            "dealer": dealer,
            "first_hand": as_integer(self.first_hand) or 0,
            "claim": as_integer(self.claim),
            "game_version": table.version,
            "rules_digest": table.rules_digest,
            "_names": table.action_names,
            "deals": tuple(map(tuple, game.deals[0].tolist())),
            "hand_scores": played.hand_scores,
            "moves": tuple(played.moves),
            "seconds": None if self.seconds is None else _checked_seconds(self.seconds, len(played.moves)),
        }
        if not isinstance(self.participant, str | None):
            raise ValueError(f"participant must be text, not {self.participant!r:.40}")
        if self.study is not None:
            settled["study"] = _checked_notes(self.study)
        if self.started is not None:
            _check_time(self.started)
        for name, value in settled.items():
            object.__setattr__(self, name, value)

    @classmethod
    def from_seed(
        cls, options: Mapping[str, Any], seed: int, moves: Iterable[int], agents: Sequence[str], *, first_hand: int = 0
    ) -> "GameRecord":
        """The game that `glt_env.env(**options).reset(seed=seed)` starts, played with these actions."""
        table, moves = table_for(options), tuple(moves)
        game = _start(table, seed=whole_number("seed", seed, 0, MAX_SEED), hand=first_hand)
        return cls(options, _replay(game, moves, table.num_hands).deals, moves, agents, first_hand=first_hand)

    @property
    def finished(self) -> bool:
        """Whether the record goes on to the end of the game."""
        target = self.options.get("play_to")
        has_reached_target = target and np.abs(np.sum(self.hand_scores, axis=0)).max() >= target
        return bool(has_reached_target or len(self.hand_scores) == self.options["num_hands"])

    def __repr__(self) -> str:
        totals = [sum(scores[player] for scores in self.hand_scores) for player in range(len(self.agents))]
        players = ", ".join(f"{name!r} {total:.4g}" for name, total in zip(self.agents, totals, strict=True))
        done, target = len(self.hand_scores), self.options.get("play_to")
        hands = f"{done} hands towards {target}" if target else f"{done} of {self.options['num_hands']} hands"
        return f"<GameRecord of {_title(self)}: {hands}, {len(self.moves)} moves; {players}>"


def _title(record: GameRecord) -> str:
    try:
        return str(table_of_record(record))
    except ValueError:
        return f"{record.options['game']} under earlier rules"


def checked_record(record: object) -> GameRecord:
    if not isinstance(record, GameRecord):
        raise ValueError(f"expected a GameRecord, not {type(record).__name__}")
    return record


def _checked_seconds(seconds: object, moves: int) -> tuple[float, ...]:
    if not is_list(seconds) or len(seconds) != moves:
        raise ValueError(f"seconds must be a list with a number for each of the {moves} moves, not {seconds!r:.40}")
    checked = []
    for move, given in enumerate(seconds, 1):
        if (time := as_real(given)) is None or not 0 <= time < math.inf:
            raise ValueError(f"move {move}: seconds must be a number from 0 up, not {given!r:.40}")
        checked.append(time)
    return tuple(checked)


def _checked_notes(notes: object) -> dict[str, str]:
    if not isinstance(notes, Mapping) or not all(isinstance(text, str) for pair in notes.items() for text in pair):
        raise ValueError(f"study must map names to text, not {notes!r:.40}")
    return dict(notes)


def _check_time(started: str) -> None:
    try:
        datetime.fromisoformat(started)
    except (TypeError, ValueError):
        raise ValueError(f'started must be a time such as "2026-03-01T14:05:00+00:00", not {started!r:.40}') from None


def table_of_record(record: GameRecord) -> Table:
    """The record's table, if the registered game still has the rules that the record was played by."""
    table = table_for(record.options)
    if record.game_version is not None:
        whole_number("game_version", record.game_version, 0, 2**63)
    if record.game_version not in (None, table.version):
        change = f"version {record.game_version} of {table.game}, but version {table.version} is registered"
    elif record.rules_digest not in (None, table.rules_digest):
        change = f"other rules of {table.game} than those that are registered now"
    else:
        return table
    raise ValueError(f"this record was played by {change}. Register the earlier rules to use it. {TRANSFER}")


def table_for(options: object) -> Table:
    """The table that the options describe."""
    if not isinstance(options, Mapping) or not all(isinstance(name, str) for name in options):
        raise ValueError(f"options must map option names to values, not {options!r:.100}")
    if reserved := options.keys() & {"self", "game_version"}:  # they would clash with the constructor's own parameters
        raise ValueError(f"there is no game option {min(reserved)!r}")
    hashable: dict[str, Any] = {name: _hashable(name, value) for name, value in options.items()}
    # A user's rules can change between two calls, as in a notebook.
    make = _shared_table if hashable.get("game", "glt") in BUILT_IN_NAMES else Table
    return make(**hashable)


_shared_table = lru_cache(maxsize=32, typed=True)(Table)


def _hashable(name: str, value: object) -> object:
    """An option's value as a key for the cache of tables. A list of whole numbers becomes a tuple."""
    if isinstance(value, str | int | float | np.generic | None):
        return value
    if is_list(value) and None not in map(as_integer, value):
        return tuple(value)
    raise ValueError(f"the option {name!r:.40} cannot be {value!r:.100}")


class Positions(NamedTuple):
    """A record, played through."""

    before: Simulator
    """A row for each move, as the game stood just before it."""
    moves: list[int]
    rewards: Floats
    """[moves, players]: what each move paid."""
    hand_ends: list[int]
    """The moves that finished a hand."""
    hand_scores: tuple[tuple[float, ...], ...]
    deals: list[list[int]]
    last: OneGame
    """The game after the record's last move."""

    @property
    def players(self) -> Integers:
        """Who made each move."""
        return np.asarray(self.before.rows["turn"], np.int64)

    @property
    def hands(self) -> Integers:
        """The hand that each move belongs to, from 0."""
        return np.asarray(self.before.rows["hands_done"], np.int64)


def positions_of(record: GameRecord) -> Positions:
    table = table_of_record(record)
    game = _start(table, deals=record.deals, dealer=record.dealer, hand=record.first_hand)
    return _replay(game, record.moves, len(record.deals), record.claim)


def _start(table: Table, seed: int = 0, **reset_options: object) -> OneGame:
    """A game without an environment around it, since making an environment costs more than playing a game."""
    return OneGame.start(table, np.array([seed], np.uint64), options=[reset_options])


def _replay(game: OneGame, moves: Sequence[int | str], hands_dealt: int, claim: object = None) -> Positions:
    """Play the moves through the rules. An error names the move, counted from 1."""
    table = game.table
    rows = bytearray()  # NumPy would copy a row field by field, which takes far longer than the move
    rewards = np.zeros((len(moves), table.num_players))
    numbers, hand_ends, hand_scores, deals = [], [], [], [_deal(game)]
    if not hands_dealt:
        raise ValueError("the moves reach hand 1, which has no deal")
    for move, action in enumerate(moves):
        if game.over:
            raise ValueError(f"move {move + 1}: the game is already over")
        if len(deals) > hands_dealt:
            raise ValueError(f"the moves reach hand {len(deals)}, which has no deal")
        rows += game.rows.tobytes()
        number = action if type(action) is int else game.number_of(action)
        if number is None:
            raise _no_action(game, action, f"move {move + 1}: ")
        try:
            payout = game.play(number)
        except IllegalActionError:
            raise refusal(table, game.row, number, where=f"move {move + 1}: ") from None
        numbers.append(number)
        if payout:
            rewards[move] = payout.rewards
            hand_ends.append(move)
            hand_scores.append(tuple(payout.scores))
            if not game.over:
                deals.append(_deal(game))
    if claim is not None:
        payout = claimed(game, claim)
        rewards[-1:] = payout.rewards
        hand_scores.append(tuple(payout.scores))
    before = Simulator(table, np.frombuffer(rows, game.rows.dtype))
    return Positions(before, numbers, rewards, hand_ends, tuple(hand_scores), deals, game)


def _no_action(game: OneGame, action: object, where: str) -> ValueError:
    table = game.table
    if not isinstance(action, str):
        return refusal(table, game.row, action, where)
    legal = ", ".join(table.action_names[each] for each in legal_actions(game.row))
    return ValueError(f"{where}{action!r:.40} is not a card or a call of {table.description.title}. Legal: {legal}.")


def _deal(game: OneGame) -> list[int]:
    return list(game.row["deal"][: game.table.setup.cards].tolist())
