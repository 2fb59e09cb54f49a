"""Cross-play: every agent against every other."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import combinations, permutations
from typing import Any

import numpy as np

from .._checks import checked_seed
from .._jobs import progress_bar
from ..agents.factory import AgentLike, table_of_agents
from ..engine.arrays import Floats
from ..games.table import Table
from ..results.base import Result
from ..results.tables import Row, TextTable, count_of, figure
from .duplicate import make_agents
from .matches import Contest, kept, listed
from .reports import Player, caption, conditions_of
from .statistics import Summary

MAX_AGENTS = 64


@dataclass(frozen=True, repr=False)
class Tournament(Result):
    """How each agent did in one seat, or as one team, against each other agent. `print` shows the matrix."""

    agents: tuple[str, ...]
    """The agents' names."""
    options: dict[str, Any]
    """The game options, as keyword arguments for `env`."""
    results: dict[tuple[int, int], Summary]
    """`results[i, j]` is agent i against agent j, for every i that is not j."""
    seed: int | None = None
    """The seed that repeats the tournament. If it was played with `seed=None`, this is the one that was drawn."""
    players: tuple[Player, ...] = ()
    """For each agent, its file's `sha256`, whether it `sampled`, and the `policy` that it searched with."""

    @property
    def margins(self) -> Floats:
        """[agents, agents], in points per hand, with zeros on the diagonal."""
        matrix = np.zeros((len(self.agents), len(self.agents)))
        for pair, summary in self.results.items():
            matrix[pair] = summary.margin
        return matrix

    @property
    def ratings(self) -> Floats:
        """[agents]: numbers that sum to zero, whose differences fit the margins best. They cannot show a cycle.

        In a cooperative game, a rating is how far the agent's mean score with the others lies above everyone's.
        """
        if self._cooperative:
            scores = (self.margins + self.margins.T).sum(axis=1) / (2 * (len(self.agents) - 1))
            return np.asarray(scores - scores.mean())
        return np.asarray((self.margins - self.margins.T).mean(axis=1) / 2)

    @property
    def cycles(self) -> list[tuple[int, ...]]:
        """Rings of agents in which each beats the next, with the whole interval above zero.

        In a ring of two, each agent does well alone among copies of the other. Each agent's shortest ring is listed.
        """
        beats: dict[int, list[int]] = {agent: [] for agent in range(len(self.agents))}
        cooperative = self._cooperative
        for (agent, opponent), summary in self.results.items():
            if summary.margin_ci[0] > 0 and not cooperative:
                beats[agent].append(opponent)
        rings = (_shortest_ring(beats, start) for start in beats)
        return sorted({_starting_at_lowest(ring) for ring in rings if ring})

    conditions = property(conditions_of)
    __str__ = Result._to_text

    def to_rows(self) -> list[Row]:
        """A row for each agent and opponent, with its summary."""
        return [
            {"agent": self.agents[agent], "opponent": self.agents[opponent], **summary.to_rows()[0]}
            for (agent, opponent), summary in self.results.items()
        ]

    def to_dict(self) -> dict[str, Any]:
        """What `glt tournament --json` prints, apart from the version."""
        ratings = zip(self.players, self.ratings.tolist(), strict=True)
        return {
            "agents": [player.json_keys("agent") | {"rating": rating} for player, rating in ratings],
            "options": self.options,
            "seed": self.seed,
            "margins": self.margins.tolist(),
            "results": [
                {"agent": self.agents[agent], "opponent": self.agents[opponent], **asdict(summary)}
                for (agent, opponent), summary in self.results.items()
            ],
            "cycles": [[self.agents[agent] for agent in ring] for ring in self.cycles],
        }

    def __repr__(self) -> str:
        return f"<Tournament of {len(self.agents)} agents, {count_of(self._games, 'game')} each: {self.conditions}>"

    @property
    def _games(self) -> int:
        return next(iter(self.results.values())).games

    @property
    def _cooperative(self) -> bool:
        return len(Table(**self.options).teams) == 1

    def _text_tables(self) -> list[TextTable]:
        indices, cooperative = range(len(self.agents)), self._cooperative
        word, seats = ("with", "other") if cooperative else ("vs", "opposing")
        columns = {"Agent": [f"{agent + 1} {name}" for agent, name in enumerate(self.agents)]}
        for opponent in indices:
            columns[f"{word} {opponent + 1}"] = [_cell(self.results.get((agent, opponent))) for agent in indices]
        columns["Rating"] = [figure(rating, sign="+") for rating in self.ratings]
        notes = [
            f"Each cell is the row's margin, in points per hand, with the column's agent in all the {seats} seats.",
            "Brackets hold the half-width of the 95% confidence interval.",
            *(f"{player.name} searches with {player.policy}." for player in self.players if player.policy),
        ]
        if not cooperative:
            notes += self._cycle_notes() or ["The results show no cycle, such as A beats B, B beats C and C beats A."]
        return [TextTable(columns, caption=caption(self, self._games), notes=notes)]

    def _cycle_notes(self) -> list[str]:
        chains = (" beats ".join(self.agents[agent] for agent in (*ring, ring[0])) for ring in self.cycles)
        return [f"There is a cycle, which the ratings cannot show: {chain}." for chain in chains]


def tournament(
    agents: Sequence[AgentLike],
    games: int = 1000,
    seed: int | None = 0,
    *,
    threads: int | None = None,
    progress: bool = False,
    **game_options: Any,
) -> Tournament:
    """Evaluate each agent against each other one, all on the same deals. In a cooperative game they are partners.

    Args:
        agents: from 2 to 64 of anything that `make_agent` takes.
        progress: show a progress bar, if standard error is a terminal.

    The other arguments are those of `match`.
    """
    specs = listed(agents, "the tournament")
    if not 2 <= len(specs) <= MAX_AGENTS:
        raise ValueError(f"a tournament takes a list of 2 to {MAX_AGENTS} agents, not {len(specs)}")
    table, seed = table_of_agents(specs, game_options), checked_seed(seed)
    made, options = make_agents(specs, table, seed), table.options
    two_sides = len(table.teams) == 2  # then one match shows both sides
    pairs = list(combinations(range(len(made)), 2) if two_sides else permutations(range(len(made)), 2))
    results = {}
    with progress_bar("Playing", len(pairs), progress) as advance:
        for i, j in pairs:
            partner = made[j] if len(table.teams) == 1 else None
            contest = Contest(table, made[i], made[j], partner, "rotations", games, seed, threads)
            if two_sides:
                results[i, j], results[j, i] = kept(contest.duplicates[0]).summaries[:2]
            else:
                results[i, j] = contest.summary()
            advance(1)
    names = tuple(agent.name for agent in made)
    return Tournament(names, options, dict(sorted(results.items())), seed, tuple(map(Player.of, made)))


def _cell(summary: Summary | None) -> str:
    if summary is None:
        return "-"
    half_width = summary.margin_ci[1] - summary.margin
    return figure(summary.margin, sign="+") + (f" ({figure(half_width)})" if math.isfinite(half_width) else "")


def _shortest_ring(beats: dict[int, list[int]], start: int) -> tuple[int, ...] | None:
    paths: list[tuple[int, ...]] = [(start,)]
    for path in paths:  # breadth first: the list grows as it is read
        if start in beats[path[-1]]:
            return path
        reached = {other[-1] for other in paths}
        paths.extend((*path, agent) for agent in beats[path[-1]] if agent not in reached)
    return None


def _starting_at_lowest(ring: tuple[int, ...]) -> tuple[int, ...]:
    first = ring.index(min(ring))
    return ring[first:] + ring[:first]
