"""Measuring agents against people: whom a participant meets next, and what the games show."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean, variance
from typing import NamedTuple

from ..games.table import Table
from ..records.record import GameRecord, checked_record, table_for
from ..results.base import Result
from ..results.intervals import UNBOUNDED, Interval, Variance, student_interval
from ..results.tables import Row, TextTable, count_of, interval_columns, with_interval
from ..sitting.game import HUMAN


class Schedule:
    """Each participant's `games` against each agent. It follows from their records, so a restart loses no place."""

    def __init__(self, table: Table, agents: Sequence[str], games: int) -> None:
        self.length = games * len(agents)
        self._table, self._agents = table, agents
        self._met: dict[str, list[tuple[str, int, bool]]] = defaultdict(list)  # each game's agent, seat and finish

    def note(self, record: GameRecord) -> None:
        if record.participant is not None and table_for(record.options) == self._table:
            seat, agent, _ = _seating(record)
            if agent in self._agents:
                self._met[record.participant].append((agent, seat, record.finished))

    def done(self, code: str) -> int:
        return sum(finished for _, _, finished in self._met.get(code, []))

    def next_game(self, code: str) -> tuple[str, int]:
        """The agent and the participant's seat.

        The agents come in rounds, each in a fresh random order (permuted blocks). The seat is the next one clockwise
        among those from which that agent was met least. An abandoned game is owed again, so leaving avoids no agent.
        """
        met, players, chance = self._met.get(code, []), self._table.num_players, random.SystemRandom()
        if met and not met[-1][2]:
            return met[-1][:2]
        games = Counter(agent for agent, _, finished in met if finished)
        agent = min(self._agents, key=lambda name: (games[name], chance.random()))
        first = met[-1][1] + 1 if met else chance.randrange(players)
        seats = [(first + step) % players for step in range(players)]
        return agent, min(seats, key=lambda seat: met.count((agent, seat, True)))


def study(records: Iterable[GameRecord]) -> Result:
    """People's margin against each agent, from the records of `serve(study=True)`. `print` the result for a table.

    A margin is the points per hand by which the participant finished ahead of the opponents' mean. One person's games
    are not independent, so each participant counts once, with the mean of their finished games, and the 95% interval is
    Student's t over participants. Unfinished games are counted as abandoned.

    Returns:
        A row for each table, agent and partner: `game`, `agent`, `partner`, `participants`, `games`, `abandoned`,
        `margin`, `margin_low` and `margin_high`. Games with no participant are left out, and a note counts them.
    """
    games = [checked_record(record) for record in records]
    groups: dict[tuple[str, str, str | None], list[GameRecord]] = defaultdict(list)
    for record in games:
        if record.participant is not None:
            table = table_for(record.options)
            groups[f"{table}, {count_of(table.num_hands, 'hand')}", *_seating(record)[1:]].append(record)
    if not groups:
        raise ValueError("none of these games has a participant's code. Collect some with `glt serve --study`.")
    conditions = [_condition(*key, groups[key]) for key in sorted(groups, key=str)]
    return _Study(conditions, left_out=sum(record.participant is None for record in games))


class _Condition(NamedTuple):
    """The games against one agent, at one table and with one partner."""

    game: str
    agent: str
    partner: str | None
    counts: dict[str, int]
    margin: float | None
    interval: Interval


def _condition(game: str, agent: str, partner: str | None, records: list[GameRecord]) -> _Condition:
    margins = defaultdict(list)
    for record in records:
        if record.finished:
            margins[record.participant].append(_margin(record))
    means, finished = list(map(fmean, margins.values())), sum(map(len, margins.values()))
    counts = {"participants": len(means), "games": finished, "abandoned": len(records) - finished}
    interval = UNBOUNDED
    if len(means) > 1:
        interval = student_interval(fmean(means), [Variance(variance(means) / len(means), len(means) - 1)])
    return _Condition(game, agent, partner, counts, fmean(means) if means else None, interval)


@dataclass(frozen=True, repr=False)
class _Study(Result):
    conditions: list[_Condition]
    left_out: int

    def to_rows(self) -> list[Row]:
        return [
            {"game": game, "agent": agent, "partner": partner, **counts, **interval_columns("margin", margin, interval)}
            for game, agent, partner, counts, margin, interval in self.conditions
        ]

    def __repr__(self) -> str:
        return self._to_text()

    def _text_tables(self) -> list[TextTable]:
        tables: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for game, agent, partner, counts, margin, interval in self.conditions:
            columns = tables[f"{game}, with {partner} as the partner." if partner else f"{game}."]
            columns["Against"].append(agent)
            shown = "no finished game" if margin is None else with_interval(margin, interval, sign="+")
            columns["People's margin (95% interval)"].append(shown)
            for name, number in counts.items():
                columns[name.capitalize()].append(f"{number:,}")
        notes = ["A margin is in points a hand, and above zero if people were ahead. Intervals are over participants."]
        if self.left_out:
            notes.append(f"Left out, for having no participant's code: {count_of(self.left_out, 'game')}.")
        *others, last = (TextTable(columns, [caption]) for caption, columns in tables.items())
        return [*others, replace(last, notes=notes)]


def _seating(record: GameRecord) -> tuple[int, str, str | None]:
    """The participant's seat, the agent that they met, and their partner if they had one."""
    if list(record.agents).count(HUMAN) != 1:
        raise ValueError(f"a game of participant {record.participant!r} must have exactly one player called {HUMAN!r}")
    seat = record.agents.index(HUMAN)
    [team] = [team for team in table_for(record.options).teams if seat in team]
    opponents = dict.fromkeys(name for other, name in enumerate(record.agents) if other not in team)
    return seat, ", ".join(opponents), next((record.agents[other] for other in team if other != seat), None)


def _margin(record: GameRecord) -> float:
    table, seat = table_for(record.options), record.agents.index(HUMAN)
    opponents = [other for team in table.teams if seat not in team for other in team]
    lead = fmean(scores[seat] - fmean(scores[other] for other in opponents) for scores in record.hand_scores)
    return -lead if table.description.low_score_wins else lead
