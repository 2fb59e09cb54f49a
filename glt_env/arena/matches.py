"""`match` keeps every hand's scores; `evaluate` keeps only the summary."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..agents import specs
from ..games.table import Table
from ..records.record import GameRecord
from .duplicate import Duplicate, Part
from .statistics import Floats, Summary, Tally, margins, win_shares

MAX_STORED_MOVES = 2**31


@dataclass(frozen=True, eq=False)
class Match:
    """A duplicate match. In rotation r, agent i of the lineup sits in seat (i + r) % players."""

    agents: tuple[str, ...]
    options: dict[str, Any]
    seeds: NDArray[np.uint64]
    """[games]: `env.reset(seed=...)` gives that game's deals."""
    hand_scores: Floats
    """[games, rotations, hands, agents], in the game's own points."""
    moves: NDArray[np.int8]
    """[games, rotations, moves]: the card ids, in order of play."""

    @property
    def margins(self) -> Floats:
        """[games, agents]: points a hand ahead of the others' mean, averaged over the rotations."""
        return margins(Table(**self.options).description, self.hand_scores)

    @property
    def wins(self) -> Floats:
        """[games, agents]: the share of the rotations won."""
        return win_shares(Table(**self.options).description, self.hand_scores)

    @property
    def summaries(self) -> tuple[Summary, ...]:
        """One for each agent of the lineup."""
        tallies = [Tally(Table(**self.options).description, agent) for agent in range(len(self.agents))]
        for tally in tallies:
            tally.add(self.hand_scores)
        return tuple(tally.summary() for tally in tallies)

    def records(self) -> Iterator[GameRecord]:
        """Every game in every rotation, for `save_records`."""
        for seed, rotations in zip(self.seeds.tolist(), self.moves, strict=True):
            for rotation, moves in enumerate(rotations):
                seated = self.agents[-rotation:] + self.agents[:-rotation]
                yield GameRecord.from_seed(self.options, seed, moves.tolist(), seated)

    def __str__(self) -> str:
        return "\n".join(f"{name}: {summary}" for name, summary in zip(self.agents, self.summaries, strict=True))

    __repr__ = __str__


def match(
    lineup: Sequence[Any], games: int = 1000, seed: int | None = 0, *, threads: int | None = None, **game_options: Any
) -> Match:
    """Play one agent a seat, rotating them through the seats on the same deals.

    Args:
        lineup: anything that `make_agent` takes. Its length is the default table size.
        threads: all the cores by default. It changes no result, and users' own agents always get one thread.
        **game_options: as for `env`. They default to the table of a checkpoint in the lineup.
    """
    if isinstance(lineup, str | os.PathLike) or not isinstance(lineup, Sequence):
        raise ValueError(f"a lineup is a list with one agent for each seat, not {lineup!r}")
    if game_options.get("num_players") is None:
        game_options["num_players"] = len(lineup)
    table = Table(**specs.game_options(*lineup, **game_options))
    duplicate = Duplicate(table, lineup, games, seed, threads)
    most = MAX_STORED_MOVES // (table.num_players**2 * table.num_hands * table.setup.hand_size)
    if games > most:
        raise ValueError(f"a match keeps every move, so its limit here is {most:,} games; evaluate keeps none")
    whole = Part(*(np.concatenate(arrays) for arrays in zip(*duplicate.parts(), strict=True)))
    return Match(duplicate.names, table.options, *whole)


def evaluate(
    agent: Any,
    against: Any = "heuristic",
    games: int = 1000,
    seed: int | None = 0,
    *,
    threads: int | None = None,
    **game_options: Any,
) -> Summary:
    """How `agent` does at a table of `against`: the first summary of that `match`, in flat memory."""
    table = Table(**specs.game_options(agent, against, **game_options))
    tally = Tally(table.description, 0)
    for part in Duplicate(table, [agent] + [against] * (table.num_players - 1), games, seed, threads).parts():
        tally.add(part.hand_scores)
    return tally.summary()
