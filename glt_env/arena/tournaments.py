"""Cross-play: every agent at a table of every other."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, permutations
from typing import Any

import numpy as np

from ..agents import specs
from ..envs.factories import env
from ..games.table import Table
from .matches import evaluate, match
from .statistics import Floats, Summary

MAX_AGENTS = 64


@dataclass(frozen=True)
class Tournament:
    agents: tuple[str, ...]
    options: dict[str, Any]
    results: dict[tuple[int, int], Summary]
    """`results[i, j]` is agent i alone at a table of agent j, for every i that is not j."""

    @property
    def conditions(self) -> str:
        return str(Table(**self.options))

    @property
    def margins(self) -> Floats:
        """[agents, agents], in points a hand, with zeros on the diagonal."""
        matrix = np.zeros((len(self.agents), len(self.agents)))
        for pair, summary in self.results.items():
            matrix[pair] = summary.margin
        return matrix

    @property
    def ratings(self) -> Floats:
        """[agents]: numbers that sum to zero, whose differences fit the margins best. They cannot show a cycle."""
        return np.asarray((self.margins - self.margins.T).mean(axis=1) / 2)

    @property
    def cycles(self) -> list[tuple[int, ...]]:
        """Rings of agents in which each beats a table of the next, with the whole interval above zero.

        A ring of two means that each does well alone among the other. Each agent's shortest ring is listed.
        """
        beaten = {
            i: [j for (k, j), s in self.results.items() if k == i and s.margin_ci[0] > 0] for i, _ in self.results
        }
        rings = filter(None, (_shortest_ring(beaten, start) for start in beaten))
        return sorted({ring[ring.index(min(ring)) :] + ring[: ring.index(min(ring))] for ring in rings})


def tournament(
    agents: Sequence[Any], games: int = 1000, seed: int | None = 0, *, threads: int | None = None, **game_options: Any
) -> Tournament:
    """`evaluate` each agent against each other one, on the same deals."""
    if isinstance(agents, str) or not 2 <= len(agents) <= MAX_AGENTS:
        raise ValueError(f"a tournament takes a list of 2 to {MAX_AGENTS} agents")
    options = specs.game_options(*agents, **game_options)
    made = [specs.make_agent(spec, env(**options), seed) for spec in agents]
    two_seats = options["num_players"] == 2  # then one match shows both sides
    results = {}
    for i, j in (combinations if two_seats else permutations)(range(len(made)), 2):
        if two_seats:
            played = match([made[i], made[j]], games, seed, threads=threads, **options)
            results[i, j], results[j, i] = played.summaries
        else:
            results[i, j] = evaluate(made[i], made[j], games, seed, threads=threads, **options)
    return Tournament(tuple(agent.name for agent in made), options, dict(sorted(results.items())))


def _shortest_ring(beaten: dict[int, list[int]], start: int) -> tuple[int, ...] | None:
    paths: list[tuple[int, ...]] = [(start,)]
    for path in paths:  # breadth first: the list grows as it is read
        if start in beaten[path[-1]]:
            return path
        reached = {other[-1] for other in paths}
        paths.extend((*path, agent) for agent in beaten[path[-1]] if agent not in reached)
    return None
