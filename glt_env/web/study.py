"""What the games of a study show."""

import math
import os
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from statistics import fmean
from typing import NamedTuple

import numpy as np

from ..arena.statistics import surprising_margin
from ..records.record import GameRecord, checked_record, table_for
from ..results.base import Result
from ..results.intervals import Interval, Moments, mean_interval
from ..results.tables import Row, TextTable, count_of, interval_columns, with_interval
from ..sitting.game import HUMAN
from .schedule import conditions, person, seating_of


def study(records: Iterable[GameRecord], without: Iterable[str] = ()) -> Result:
    """People's margin against each agent, from the records of `serve(study=True)`. `print` the result for a table.

    A margin is the points per hand by which the participant finished ahead of the opponents' mean. One person's games
    are not independent, so each participant counts once, with the mean of their finished games, and the 95% interval is
    over participants.

    Args:
        records: a study's games, finished or not.
        without: the codes of people to leave out, such as your own from a trial.

    Returns:
        A row for each table, agent and partner. `started` counts the people who began a game, and `participants` those
        who finished one. `games` were finished, `failed` were ended by an error in an agent or the rules, and the rest
        are `abandoned`. It also has `game`, `agent`, `partner`, `margin`, `margin_low` and `margin_high`.
    """
    games = [checked_record(record) for record in records]
    people = {_person_of(record) for record in games if record.participant is not None}
    if not people:
        raise ValueError("none of these games has a participant's code. Collect some with `glt serve --study`.")
    barred = {person(code): code for code in ([without] if isinstance(without, str) else without)}
    if unknown := [code for key, code in barred.items() if key not in people]:
        raise ValueError(f"no participant has the code {unknown[0]!r}, so they cannot be left out")
    kept = [record for record in games if record.participant is not None and _person_of(record) not in barred]
    if not kept:
        raise ValueError("that leaves out every participant")

    groups: dict[tuple[str, str, str | None], list[GameRecord]] = defaultdict(list)
    names: dict[str, str] = {}
    for record in kept:
        (_, agent, partner), stored = seating_of(record), record.study or {}
        labels = _label(agent, stored.get("agent"), names), partner and _label(partner, stored.get("partner"), names)
        groups[conditions(table_for(record.options)), *labels].append(record)
    started, finished = len(people) - len(barred), len({_person_of(record) for record in kept if record.finished})
    notes = [
        "A margin is in points a hand, and above zero if people were ahead. Intervals are over participants.",
        f"Of {count_of(started, 'code')} in all, {finished:,} finished a game and {started - finished:,} did not.",
    ]
    if barred:
        notes.append(f"Left out, as asked: {count_of(len(barred), 'code')}.")
    if nameless := sum(record.participant is None for record in games):
        notes.append(f"Left out, for having no participant's code: {count_of(nameless, 'game')}.")
    return _Study([_condition(*key, groups[key]) for key in sorted(groups, key=str)], notes)


def _person_of(record: GameRecord) -> str:
    return person(record.participant or "")


def _label(name: str, identity: str | None, names: dict[str, str]) -> str:
    """One name for each agent, whatever its records call it. `names` has those given so far, by identity."""
    name = os.path.normpath(name) if name else name
    if identity is None:
        return name
    return names.setdefault(identity, f"{name} ({identity[:6]})" if name in names.values() else name)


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
            margins[_person_of(record)].append(_margin(record))
    means, finished = list(map(fmean, margins.values())), sum(map(len, margins.values()))
    failed = sum((record.study or {}).get("state") == "failed" for record in records)
    people = {"started": len(set(map(_person_of, records))), "participants": len(means)}
    counts = people | {"games": finished, "abandoned": len(records) - finished - failed, "failed": failed}
    moments, games_each = Moments(), finished / len(means) if means else 1
    moments.add(np.array(means))
    interval = mean_interval(moments, surprising_margin(table_for(records[0].options)) / math.sqrt(games_each))
    return _Condition(game, agent, partner, counts, fmean(means) if means else None, interval)


@dataclass(frozen=True, repr=False)
class _Study(Result):
    conditions: list[_Condition]
    notes: list[str]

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
        *others, last = (TextTable(columns, [caption]) for caption, columns in tables.items())
        return [*others, replace(last, notes=self.notes)]


def _margin(record: GameRecord) -> float:
    table, seat = table_for(record.options), record.agents.index(HUMAN)
    opponents = [other for team in table.teams if seat not in team for other in team]
    lead = fmean(scores[seat] - fmean([scores[other] for other in opponents] or [0]) for scores in record.hand_scores)
    return -lead if table.description.low_score_wins else lead
