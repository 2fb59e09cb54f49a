"""What `compare` returns, and its tables."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from ..results.intervals import Interval
from ..results.tables import Row, TextTable
from .players import Player
from .reports import Report, caption, interval_columns, with_intervals


@dataclass(frozen=True)
class Group:
    """One method: the mean over its runs, with intervals that count both the seeds and the deals."""

    name: str
    runs: tuple[str, ...]
    margin: float
    margin_ci: Interval
    margins: tuple[float, ...]
    """Each run's own."""
    nash_conv: float | None
    nash_conv_ci: Interval | None
    nash_convs: tuple[float, ...] | None
    """Each run's own."""


@dataclass(frozen=True)
class Difference:
    """The first group's mean minus the second's."""

    first: str
    second: str
    margin: float
    margin_ci: Interval
    verdict: str
    """In words: which group is better, or why it cannot be told."""
    nash_conv: float | None
    nash_conv_ci: Interval | None
    nash_conv_verdict: str | None


@dataclass(frozen=True, repr=False)
class Comparison(Report):
    """What `compare` found. `print` shows its tables."""

    groups: tuple[Group, ...]
    """For each group: `name`, `runs`, `margin`, `margin_ci`, each run's `margins`, and the same for `nash_conv`."""
    differences: tuple[Difference, ...]
    """For each pair: `first`, `second`, the first's `margin` minus the second's, `margin_ci` and a `verdict`."""
    opponent: Player
    """Who sat in the other seats; see its `name`."""
    games: int
    """The number of games that each run played from every seat."""
    options: dict[str, Any]
    """The game options, as keyword arguments for `env`."""
    seed: int
    """The seed that repeats these games."""
    notes: tuple[str, ...]
    """What a reader should know about the runs, such as that there are too few seeds."""

    def to_rows(self) -> list[Row]:
        """A row for each group, and then one for each difference, whose second group is in the column `minus`."""
        shared: Row = {"opponent": self.opponent.name, "games": self.games, "conditions": self.conditions}
        rows: list[Row] = []
        for group in self.groups:
            rows.append({"group": group.name, "minus": None, "runs": len(group.runs), **_figures(group), **shared})
        for pair in self.differences:
            rows.append({"group": pair.first, "minus": pair.second, "runs": None, **_figures(pair), **shared})
        return rows

    def to_dict(self) -> dict[str, Any]:
        """What `glt compare --json` prints, apart from the version."""
        return {
            "groups": [asdict(group) for group in self.groups],
            "differences": [asdict(difference) for difference in self.differences],
            "notes": list(self.notes),
            **self.opponent.json_keys("opponent"),
            "games": self.games,
            "options": self.options,
            "seed": self.seed,
        }

    def __repr__(self) -> str:
        margins = ", ".join(f"{group.name} {group.margin:+z.2f}" for group in self.groups)
        return f"<Comparison against {self.opponent.name}: {margins}>"

    def _text_tables(self) -> list[TextTable]:
        tables = [self._groups_table()]
        if self.differences:
            verdicts = [pair.verdict for pair in self.differences]
            tables.append(self._differences_table("margin", _margin_cells(self.differences), verdicts))
        if nash_convs := _nash_conv_cells(self.differences, signed=True):
            verdicts = [pair.nash_conv_verdict or "" for pair in self.differences]
            tables.append(self._differences_table("NashConv", nash_convs, verdicts))
        return tables

    def _groups_table(self) -> TextTable:
        columns = {
            "Group": [group.name for group in self.groups],
            "Runs": [str(len(group.runs)) for group in self.groups],
            "Margin": _margin_cells(self.groups),
        }
        notes = ["Margins are in points per hand, and higher is better."]
        if nash_convs := _nash_conv_cells(self.groups, signed=False):
            columns["NashConv"] = nash_convs
            notes.append("NashConv is exact for each run, and lower is better.")
        notes.append("Brackets hold 95% confidence intervals, which count both the seeds and the deals.")
        heading = [*caption(self.options, self.games), f"Opponent: {self.opponent.described(briefly=True)}."]
        return TextTable.from_columns(columns, caption=heading, notes=[*notes, *self.notes])

    def _differences_table(self, measure: str, cells: Sequence[str], verdicts: Sequence[str]) -> TextTable:
        columns = {
            "First": [pair.first for pair in self.differences],
            "Second": [pair.second for pair in self.differences],
            "First minus second": cells,
            "Verdict": verdicts,
        }
        heading = [f"Differences in {measure}, with 95% confidence intervals."]
        if len(cells) > 1:
            heading.append("The intervals are not adjusted for the number of comparisons.")
        return TextTable.from_columns(columns, name_columns=2, ends_in_words=True, caption=heading)


def _figures(entry: Group | Difference) -> Row:
    margin = interval_columns("margin", entry.margin, entry.margin_ci)
    return margin | (
        {} if entry.nash_conv is None else interval_columns("nash_conv", entry.nash_conv, entry.nash_conv_ci)
    )


def _margin_cells(entries: Sequence[Group | Difference]) -> list[str]:
    return with_intervals([(entry.margin, entry.margin_ci) for entry in entries])


def _nash_conv_cells(entries: Sequence[Group | Difference], signed: bool) -> list[str]:
    """Empty if NashConv was not measured."""
    pairs = [(entry.nash_conv, entry.nash_conv_ci) for entry in entries]
    return with_intervals([(value, ends) for value, ends in pairs if value is not None and ends is not None], signed)
