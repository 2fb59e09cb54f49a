"""Comparing methods, each trained with several seeds."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from .._checks import checked_seed, one_of, whole_number
from .._jobs import progress_bar
from ..agents.base import Agent
from ..agents.factory import AgentLike, table_of_agents
from ..agents.policies.policy import Policy
from ..agents.scripted import scripted_agents
from ..agents.spec import spec_of
from ..agents.stateful import StatefulAgent
from ..games.table import Table
from ..networks.shipped import NoPolicyError, shipped_path
from ..results.base import Result
from ..results.intervals import Interval, Sample, interval_over_seeds, interval_over_seeds_and_deals
from ..results.tables import Row, TextTable, figure, interval_columns, with_interval
from ..solvers.size import require_solvable, size_of
from .duplicate import make_agents
from .exploitability.whole_hand import nash_conv as exact_nash_conv
from .matches import Contest, check_opponent, listed
from .pooling import MeasuredRun, doubts
from .reports import NOBODY, Player, caption, conditions_of
from .statistics import surprising_margin

MAX_KEPT_MARGINS = 10**8
ENOUGH_SEEDS = 5
"""With fewer, Student's t is so wide that a failure to tell groups apart says little."""
LIKE_BUDGETS = 1.1
"""Runs whose steps are within this ratio count as equally trained."""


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
class Comparison(Result):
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

    conditions = property(conditions_of)
    __str__ = Result._to_text

    def to_rows(self) -> list[Row]:
        """A row for each group, and then one for each difference, whose second group is in the column `minus`."""
        shared: Row = {"opponent": self.opponent.name, "games": self.games, "conditions": self.conditions}
        shared["notes"] = " ".join(self.notes)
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
        margins = ", ".join(f"{group.name} {figure(group.margin, sign='+')}" for group in self.groups)
        return f"<Comparison against {self.opponent.name}: {margins}>"

    def _text_tables(self) -> list[TextTable]:
        columns = {
            "Group": [group.name for group in self.groups],
            "Runs": [str(len(group.runs)) for group in self.groups],
            "Margin": _cells(self.groups, "margin"),
        }
        notes = ["Margins are in points per hand, and higher is better."]
        differences = [self._differences_table("margin", "margin", "verdict")]
        if self.groups[0].nash_conv is not None:
            columns["NashConv"] = _cells(self.groups, "nash_conv", sign="")
            notes.append("NashConv is exact for each run, and lower is better.")
            differences.append(self._differences_table("NashConv", "nash_conv", "nash_conv_verdict"))
        notes.append("Brackets hold 95% confidence intervals, which count both the seeds and the deals.")
        heading = [*caption(self, self.games), f"Opponent: {self.opponent.described(briefly=True)}."]
        return [TextTable(columns, heading, [*notes, *self.notes]), *(differences if self.differences else [])]

    def _differences_table(self, title: str, measure: str, verdict: str) -> TextTable:
        columns = {
            "First": [pair.first for pair in self.differences],
            "Second": [pair.second for pair in self.differences],
            "First minus second": _cells(self.differences, measure),
            "Verdict": [getattr(pair, verdict) for pair in self.differences],
        }
        heading = [f"Differences in {title}, with 95% confidence intervals."]
        if len(self.differences) > 1:
            heading.append("The intervals are not adjusted for the number of comparisons.")
        return TextTable(columns, words=(0, 1, 3), caption=heading)


def _figures(entry: Group | Difference) -> Row:
    figures = interval_columns("margin", entry.margin, entry.margin_ci)
    if entry.nash_conv is not None:
        figures |= interval_columns("nash_conv", entry.nash_conv, entry.nash_conv_ci)
    return figures


def _cells(entries: Sequence[Group | Difference], measure: str, sign: str = "+") -> list[str]:
    return [with_interval(getattr(entry, measure), getattr(entry, f"{measure}_ci"), sign=sign) for entry in entries]


class _Measured(NamedTuple):
    name: str
    runs: list[Agent]
    margins: Sample
    nash_convs: Sample | None


def compare(
    groups: Mapping[str, AgentLike | Sequence[AgentLike]],
    against: AgentLike | None = None,
    games: int = 1000,
    seed: int | None = 0,
    *,
    sample: bool | None = None,
    nash_conv: bool | None = None,
    threads: int | None = None,
    progress: bool = False,
    **game_options: Any,
) -> Comparison:
    """Compare groups of runs, with intervals that count both the seeds and the deals. This is what `glt compare` does.

    Args:
        groups: each group's name, and its runs, one for each seed. A run is anything that `make_agent` takes. A group
            may instead be one built-in agent, such as "heuristic", as a fixed reference.
        against: the opponent that every run plays, on the same deals. By default it is the first that the game has of
            `ppo`, `heuristic` and `random`. In a team game, a run and its opponent each fill a whole team.
        sample: whether every run's policy draws its cards, or plays its likeliest. By default, as each spec says.
        nash_conv: whether to compute each run's exact NashConv. By default, if the game is small enough and no
            run is a `StatefulAgent`.
        progress: show a progress bar, if standard error is a terminal.

    The other arguments are those of `match`.
    """
    specs = _checked_groups(groups)
    every_spec = [spec for runs in specs.values() for spec in runs]
    table = table_of_agents([*every_spec, against], game_options)
    games, seed = whole_number("games", games, 1, MAX_KEPT_MARGINS // len(every_spec)), checked_seed(seed)
    sample = None if sample is None else one_of("sample", sample, (True, False))
    if nash_conv is not None and one_of("nash_conv", nash_conv, (True, False)):
        require_solvable(table)
    check_opponent(table, against)
    [opponent] = make_agents([_default_opponent(table) if against is None else against], table, seed)
    agents = {name: _made(runs, table, seed, sample) for name, runs in specs.items()}
    remembers = any(isinstance(run, StatefulAgent) for runs in agents.values() for run in runs)
    exact = (size_of(table).solvable and not remembers) if nash_conv is None else nash_conv

    measured, lengths = [], []
    with progress_bar("Measuring the runs", len(every_spec), progress) as advance:
        for name, runs in agents.items():
            by_game, nash_convs = [], []
            for run in runs:
                margins, hands = Contest(table, run, opponent, None, "rotations", games, seed, threads).by_game()
                by_game.append(margins)
                lengths.append(hands)
                if exact:
                    nash_convs.append([exact_nash_conv(run, progress=False, **table.identity).nash_conv])
                advance(1)
            fixed = all(map(_is_fixed_agent, specs[name])) and len(runs) == 1
            exact_sample = Sample(np.array(nash_convs), fixed) if exact else None
            measured.append(_Measured(name, runs, Sample(np.array(by_game), fixed), exact_sample))

    surprise = surprising_margin(table, float(np.mean(lengths)))
    pooled = {
        group.name: list(map(MeasuredRun.of, specs[group.name], group.runs, group.margins.values)) for group in measured
    }
    return Comparison(
        groups=tuple(_group(group, surprise) for group in measured),
        differences=tuple(_difference(first, second, surprise) for first, second in combinations(measured, 2)),
        opponent=NOBODY if len(table.teams) == 1 else Player.of(opponent),
        games=games,
        options=table.options,
        seed=seed,
        notes=(*_notes(measured, sample), *doubts(pooled)),
    )


def _checked_groups(groups: Mapping[str, AgentLike | Sequence[AgentLike]]) -> dict[str, list[AgentLike]]:
    if not isinstance(groups, Mapping) or not groups:
        raise ValueError('groups must map names to runs, as in {"ppo": ["runs/ppo-1", "runs/ppo-2"], "mine": [...]}')
    specs = {}
    for name, runs in groups.items():
        if not isinstance(name, str) or not name.strip():
            raise ValueError(f"a group's name must be text that is not empty, not {name!r}")
        specs[name] = listed(runs, f"the group {name!r}")
        paths = [str(spec.absolute()) for spec in map(spec_of, specs[name]) if spec and spec.kind == "path"]
        if repeated := [path for path in paths if paths.count(path) > 1]:
            raise ValueError(f"the group {name!r} lists {repeated[0]} twice, which would count as two seeds. Drop one.")
    return specs


def _is_fixed_agent(run: AgentLike) -> bool:
    spec = spec_of(run)
    return spec is not None and spec.kind == "name" and "policy" not in spec.options


def _default_opponent(table: Table) -> AgentLike:
    with suppress(NoPolicyError):
        shipped_path(table, version=1)
        return "ppo"
    return scripted_agents(table)[-1]


def _made(runs: Sequence[AgentLike], table: Table, seed: int, sample: bool | None) -> list[Agent]:
    agents = make_agents(runs, table, seed)  # these are copies, so the caller's own agents do not change
    for spec, agent in zip(runs, agents, strict=True):
        if sample is not None and isinstance(agent, Policy) and not _is_fixed_agent(spec):
            agent.sample = sample
    return agents


def _group(group: _Measured, surprise: float) -> Group:
    exact = group.nash_convs
    return Group(
        name=group.name,
        runs=tuple(run.name for run in group.runs),
        margin=float(group.margins.values.mean()),
        margin_ci=interval_over_seeds_and_deals(group.margins, None, surprise),
        margins=tuple(group.margins.values.mean(axis=1).tolist()),
        nash_conv=float(exact.values.mean()) if exact else None,
        nash_conv_ci=_never_negative(interval_over_seeds(exact, None)) if exact else None,
        nash_convs=tuple(exact.values[:, 0].tolist()) if exact else None,
    )


def _never_negative(ends: Interval) -> Interval:
    return (max(ends[0], 0.0), ends[1]) if math.isfinite(ends[0]) else ends


def _difference(first: _Measured, second: _Measured, surprise: float) -> Difference:
    margin_ci = interval_over_seeds_and_deals(first.margins, second.margins, surprise)
    nash_conv = nash_conv_ci = None
    if first.nash_convs and second.nash_convs:
        nash_conv = float(first.nash_convs.values.mean() - second.nash_convs.values.mean())
        nash_conv_ci = interval_over_seeds(first.nash_convs, second.nash_convs)
    return Difference(
        first=first.name,
        second=second.name,
        margin=float(first.margins.values.mean() - second.margins.values.mean()),
        margin_ci=margin_ci,
        verdict=_verdict(margin_ci, better_if_positive=first, better_if_negative=second),
        nash_conv=nash_conv,
        nash_conv_ci=nash_conv_ci,
        nash_conv_verdict=_verdict(nash_conv_ci, second, first) if nash_conv_ci else None,
    )


def _verdict(ends: Interval, better_if_positive: _Measured, better_if_negative: _Measured) -> str:
    if ends[0] > 0:
        return f"{better_if_positive.name} is better"
    if ends[1] < 0:
        return f"{better_if_negative.name} is better"
    groups = (better_if_positive, better_if_negative)
    if any(len(group.runs) < ENOUGH_SEEDS and not group.margins.fixed for group in groups):
        return "too few seeds to tell"
    return "no clear difference"


def _notes(groups: Sequence[_Measured], sample: bool | None) -> Iterator[str]:
    trained = [group for group in groups if not group.margins.fixed]
    policies = [run for group in trained for run in group.runs if isinstance(run, Policy)]
    if styles := {policy.sample for policy in policies}:
        if len(styles) > 1:
            yield "Some of the policies draw their cards, and the others play their likeliest card."
        else:
            yield f"Each run's policy {'draws its cards' if styles == {True} else 'plays its likeliest card'}."
    for group in groups:
        if group.margins.fixed:
            yield f"{group.name} is a fixed agent, so its interval counts only the deals."
        elif len(group.runs) == 1:
            yield f"{group.name} has one run, which is too few seeds for an interval. Train at least three."
        if sample and any(isinstance(run, Policy) and not run.sample for run in group.runs) and not group.margins.fixed:
            yield f"{group.name} is not sampled: it learnt values, as dmc does, and not probabilities."
    steps = [run.policy_steps for group in trained for run in group.runs if run.policy_steps]
    if steps and max(steps) > LIKE_BUDGETS * min(steps):
        yield f"The runs were not trained equally long: their steps range from {min(steps):,} to {max(steps):,}."
