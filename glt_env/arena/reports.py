"""Results that print as tables for a paper, and the wording that they share."""

import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

from ..games.table import Table
from ..results.base import Result
from ..results.intervals import Interval
from ..results.tables import Row, TextTable, csv_text

INTERVALS_NOTE = "Margins are in points per hand, and higher is better. Brackets hold 95% confidence intervals."
NARROW_INTERVAL = 0.05
"""Below this width, two decimals would hide most of an interval."""


class Report(Result):
    """A subclass writes `to_rows` and `_text_tables`. `print` shows the tables as plain text."""

    options: dict[str, Any]

    @property
    def conditions(self) -> str:
        """The game and its rules in words, such as "GREEM with 4 players, 1 hand per game"."""
        return conditions_of(self.options)

    def to_markdown(self) -> str:
        """The tables in Markdown."""
        return "\n\n".join(table.markdown() for table in self._text_tables())

    def to_latex(self) -> str:
        """The tables in LaTeX, for a document that uses the booktabs package."""
        return "\n\n".join(table.latex() for table in self._text_tables())

    def to_csv(self) -> str:
        """The rows of `to_rows()` as CSV text. A name that a spreadsheet would not read as text gets a leading '."""
        return csv_text(self.to_rows())

    def __str__(self) -> str:
        return "\n\n".join(table.text() for table in self._text_tables())

    def _repr_html_(self) -> str:
        return "\n".join(table.html() for table in self._text_tables())

    @abstractmethod
    def _text_tables(self) -> list[TextTable]: ...


def conditions_of(options: Mapping[str, Any]) -> str:
    table = Table(**options)
    return f"{table}, {count_of(table.num_hands, 'hand')} per game"


def caption(options: Mapping[str, Any], games: int) -> list[str]:
    return [f"{conditions_of(options)}.", f"{count_of(games, 'game')}, each played once from every seat."]


def count_of(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def interval_columns(name: str, value: float | None, ends: Interval | None) -> Row:
    low, high = ends or (None, None)
    return {name: value, f"{name}_low": low, f"{name}_high": high}


def with_interval(value: float, ends: Interval, style: str) -> str:
    bounds = f"{ends[0]:{style}}, {ends[1]:{style}}" if math.isfinite(ends[1] - ends[0]) else "no interval"
    return f"{value:{style}} ({bounds})"


def with_intervals(estimates: Sequence[tuple[float, Interval]], signed: bool = True) -> list[str]:
    """A column of figures, all with the number of decimals that its narrowest interval needs."""
    decimals = 3 if any(0 < high - low < NARROW_INTERVAL for _, (low, high) in estimates) else 2
    return [with_interval(value, ends, f"{'+' if signed else ''}z.{decimals}f") for value, ends in estimates]
