"""What an analysis found: each decision, and the sums by player and by trick."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from ..._checks import whole_number
from ...results.base import Result
from ...results.intervals import Interval, Variance, student_interval
from ...results.tables import Row, TextTable, count_of, decimals_for, interval_columns, one_line

MISTAKE_POINTS = 0.5
Key = TypeVar("Key", str, int)


@dataclass(frozen=True, repr=False)
class Decision:
    """One turn with more than one legal card, and what the card that was played cost."""

    game: int
    """The index of the record, from 0."""
    move: int
    """The index into `record.moves`, from 0."""
    hand: int
    """The number of the hand, from 1."""
    trick: int
    """The number of the trick in its hand, from 1. It is 0 for a pass or a bid."""
    player: int
    """The seat that moved."""
    name: str
    """That player's name in the record."""
    position: str
    """What the player could see, in words."""
    played: str
    """The name of the card that was played."""
    better: str | None
    """The name of the card that search preferred, or None if it preferred no other."""
    loss: float
    """The points of margin that the better card gains. The estimate is unbiased, so it can come out negative."""
    loss_ci: Interval
    """A 95% interval for the noise of the search."""
    standard_error: float
    """The standard error of `loss`."""
    apparent_loss: float
    """The loss in the searches that chose the better card. It is too high on average, and is only used for ranking."""
    values: Mapping[str, float]
    """Each legal card's mean margin for the hand, by card name."""
    phase: str = "play"
    """Whether the move was a "pass", a "bid" or a "play". A bid is named as in "bid 3", wherever a card would be."""

    @property
    def is_mistake(self) -> bool:
        """Whether the loss is at least half a point, and its interval lies wholly above zero."""
        return self.loss >= MISTAKE_POINTS and self.loss_ci[0] > 0

    def __str__(self) -> str:
        """The verdict, the cards' values and the position."""
        ranked = sorted(self.values.items(), key=lambda pair: pair[1], reverse=True)
        values = ", ".join(f"{card} {value:+.1f}" for card, value in ranked)
        position = textwrap.indent(self.position, "    ")
        return f"{self._verdict()}\nExpected margin for the hand: {values}\n{position}"

    def __repr__(self) -> str:
        return f"<Decision of {self.name!r} in game {self.game}, move {self.move}. {self._verdict()}>"

    def _verdict(self) -> str:
        move = {"pass": f"Passed {self.played}", "bid": self.played.capitalize()}.get(
            self.phase, f"Played {self.played}"
        )
        if self.better is None:
            return f"{move}, and search found no better {'bid' if self.phase == 'bid' else 'card'}."
        lost = _with_error(self.loss, self.loss_ci)
        return f"{move} instead of {self.better.removeprefix('bid ')}, and lost {lost} points."


class TotalLoss(NamedTuple):
    """The sum over some decisions. Its interval covers the noise of the search, and not the luck of the deals."""

    decisions: int
    mistakes: int
    loss: float
    loss_ci: Interval
    hands: int
    """The hands that these decisions come from, counted once for each player."""


@dataclass(frozen=True, repr=False)
class Analysis(Result):
    """What `analyse` found. `print` it for a report, or call `to_frame()` for a row for each decision."""

    agent: str
    """The name of the search agent that valued the cards."""
    searches: int
    """How many searches measured each loss."""
    games: int
    """How many records were analysed."""
    hands: Mapping[str, int]
    """How many hands each name played."""
    decisions: Sequence[Decision]
    """Every decision, in order of play. Forced cards are left out."""
    peeked: bool = False
    """Whether the judge saw all the cards, so that a loss may be one that no player could have avoided."""

    def costliest(self, count: int = 10) -> list[Decision]:
        """Up to `count` decisions that lost the most, the worst first.

        They are picked by `apparent_loss`. Picking by `loss` would favour those whose noise happened to be positive,
        and so inflate the figures that are reported.
        """
        doubtful = [decision for decision in self.decisions if decision.better]
        doubtful.sort(key=lambda decision: decision.apparent_loss, reverse=True)
        picked = doubtful[: whole_number("count", count, 0, 10**9)]
        return sorted(picked, key=lambda decision: decision.loss, reverse=True)

    def by_player(self) -> dict[str, TotalLoss]:
        """The total loss of each name in the records, over all the seats that it held."""
        return {name: self._total("name", name, hands) for name, hands in self.hands.items()}

    def by_trick(self) -> dict[int, TotalLoss]:
        """The total loss in each trick of a hand, by its number from 1. Passes and bids are under 0."""
        tricks = sorted({decision.trick for decision in self.decisions})
        return {trick: self._total("trick", trick, sum(self.hands.values())) for trick in tricks}

    def to_rows(self) -> list[Row]:
        """A row for each decision, without its position and its cards' values."""
        fields = ("game", "move", "hand", "trick", "player", "name", "played", "better")
        return [
            {
                **{name: getattr(decision, name) for name in fields},
                **interval_columns("loss", decision.loss, decision.loss_ci),
                "mistake": decision.is_mistake,
                "phase": decision.phase,
            }
            for decision in self.decisions
        ]

    def report(self, top: int = 5) -> str:
        """The `top` costliest decisions with their positions, and the totals by player and by trick, as text."""
        parts = ["\n".join(self._heading())]
        for decision in self.costliest(top):
            player = f"{one_line(decision.name)} in seat {decision.player}"
            parts.append(f"Game {decision.game}, move {decision.move}: {player}\n{decision}")
        parts += [table.text() for table in self._total_tables()]
        return "\n\n".join(parts)

    def __str__(self) -> str:
        return self.report()

    def __repr__(self) -> str:
        mistakes = sum(decision.is_mistake for decision in self.decisions)
        return f"<Analysis by {self.agent}: {len(self.decisions):,} decisions, {mistakes:,} mistakes>"

    def _text_tables(self) -> list[TextTable]:
        worst = self.costliest(5)
        fields = ("game", "hand", "trick", "played", "better")
        columns = {
            "Player": [decision.name for decision in worst],
            **{name.title(): [str(getattr(decision, name)) for decision in worst] for name in fields},
            "Points lost": [_with_error(decision.loss, decision.loss_ci) for decision in worst],
        }
        return [TextTable(columns, self._heading()), *self._total_tables()]

    def _heading(self) -> list[str]:
        agent = one_line(self.agent)
        games = count_of(self.games, "game")
        basis = ", which sees all the cards, as no player did" if self.peeked else " from what each player could see"
        return [
            f"{len(self.decisions):,} decisions in {games}, valued by {agent}{basis}.",
            "Each +/- is a 95% interval for the noise of the search.",
        ]

    def _total_tables(self) -> list[TextTable]:
        return [_total_table("Player", self.by_player()), _total_table("Trick", self.by_trick())]

    def _total(self, field: str, value: object, hands: int) -> TotalLoss:
        """Over the decisions in which the field has that value."""
        decisions = [decision for decision in self.decisions if getattr(decision, field) == value]
        loss = math.fsum(decision.loss for decision in decisions)
        noise = [
            Variance(decision.standard_error**2, self.searches - 1) for decision in decisions if decision.standard_error
        ]
        mistakes = sum(decision.is_mistake for decision in decisions)
        return TotalLoss(len(decisions), mistakes, loss, student_interval(loss, noise), hands)


def _total_table(title: str, by_key: Mapping[Key, TotalLoss]) -> TextTable:
    totals = by_key.values()
    columns = {
        title: ["before" if key == 0 else str(key) for key in by_key],
        "Decisions": [f"{total.decisions:,}" for total in totals],
        "Mistakes": [f"{total.mistakes:,}" for total in totals],
        "Points lost": [_with_error(total.loss, total.loss_ci) for total in totals],
        "Lost a hand": [_with_error(total.loss, total.loss_ci, total.hands, digits=2) for total in totals],
    }
    return TextTable(columns)


def _with_error(value: float, interval: Interval, hands: int = 1, digits: int = 1) -> str:
    digits = decimals_for(max(abs(value), interval[1] - value) / hands, digits, digits=1)
    return f"{value / hands:z.{digits}f} +/- {(interval[1] - value) / hands:.{digits}f}"
