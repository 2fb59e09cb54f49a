"""What the readers share: playing one table through the rules, and going on after a table that is wrong."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...display.names import parser_for
from ...envs.simulator import OneGame
from ..record import GameRecord, table_for

CAUSES_SHOWN = 3


class Found(NamedTuple):
    """One table of a file."""

    line: int
    record: Callable[[], GameRecord]
    """Raises ValueError, with the cause, if the table cannot be a record."""


def usable(path: str | os.PathLike[str], tables: Iterable[Found]) -> Iterator[GameRecord]:
    """The tables that make records. One warning tells of the rest, once the reading stops."""
    kept, left_out, causes = 0, 0, ""
    try:
        for table in tables:
            try:
                record = table.record()
            except ValueError as error:
                left_out += 1
                causes += f"\n  line {table.line}: {error}" if left_out <= CAUSES_SHOWN else ""
                continue
            kept += 1
            yield record
    finally:
        if kept and left_out:
            warnings.warn(f"{path}: {left_out:,} of {kept + left_out:,} tables were left out.{causes}", stacklevel=3)
    if not kept:
        reason = f"none of its {left_out:,} tables can be used.{causes}" if left_out else "it has no table."
        raise ValueError(f"{path} holds no games: {reason}")


class Replay:
    """One hand, played as its file tells it."""

    def __init__(self, game: str, deal: object, dealer: int, number: int = 0) -> None:
        self._options = {"game": game, "num_hands": 1}
        self._table = table_for(self._options)
        self._parser, self._dealer, self._number = parser_for(self._table), dealer, number
        self._deal = self._parser.deal(deal, "the deal")
        start = {"deals": [self._deal], "dealer": dealer, "hand": number}
        self.game = OneGame.start(self._table, np.zeros(1, np.uint64), options=[start])
        self.moves: list[int] = []
        self._row = self.game.row

    def __getitem__(self, field: str) -> int:
        return int(self._row[field])

    def call(self, text: str) -> None:
        calls = [action for action in self._parser.readings(text) if action >= self._table.setup.cards]
        self._move(text, calls[0] if calls else None)

    def card(self, text: str) -> None:
        cards = [action for action in self._parser.readings(text) if action < self._table.setup.cards]
        self._move(text, cards[0] if cards else None)

    def _move(self, text: str, action: int | None) -> None:
        if action is None:
            raise ValueError(f"move {len(self.moves) + 1}: {text!r:.20} is not a card or a call that could come here")
        if self.game.over:
            raise ValueError(f"move {len(self.moves) + 1}: {text} comes after the end of the hand")
        try:
            self.game.play(action)
        except ValueError as error:
            raise ValueError(f"move {len(self.moves) + 1}: {error}") from None
        self.moves.append(action)

    def record(self, names: Sequence[str], tricks: int | None) -> GameRecord:
        """`tricks` is the declarer's total, if the file gives it."""
        taken = self._row["tricks_won"]
        if self.game.over and tricks is not None and self["declarer"] >= 0:
            made = int(taken[self["declarer"]] + (taken[self["dummy"]] if self["dummy"] >= 0 else 0))
            if made != tricks:
                raise ValueError(f"its result is {tricks} tricks, but its play gives the declarer {made}")
        claim, agents = None if self.game.over else tricks, list(map(_as_written, names))
        return GameRecord(
            self._options, [self._deal], self.moves, agents, self._dealer, first_hand=self._number, claim=claim
        )


def _as_written(name: str) -> str:
    """Bytes that are not UTF-8 are Western European, as the PBN standard has them."""
    is_utf_8 = name.isascii() or not any("\udc80" <= letter <= "\udcff" for letter in name)
    return name if is_utf_8 else name.encode("utf-8", "surrogateescape").decode("cp1252", "replace")


def hand_number(dealer: int, north_south: bool, east_west: bool) -> int:
    """That of the hand of bridge in which those sides are vulnerable."""
    dealers_side, other_side = (east_west, north_south) if dealer % 2 else (north_south, east_west)
    return dealers_side + 2 * other_side
