"""`match` keeps every hand's scores, and `evaluate` keeps only the summary."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._checks import is_list
from ..agents.factory import AgentLike, table_of_agents
from ..agents.scripted import scripted_agents
from ..engine.arrays import Floats
from ..games.table import Table
from ..records.record import GameRecord
from ..results.base import Result
from ..results.tables import Row, TextTable
from .duplicate import NO_FORFEIT, NOT_PLAYED, Duplicate, PlayedGames
from .reports import INTERVALS_NOTE, caption
from .statistics import Summary, margins, summarise, summary_columns, win_shares

MAX_STORED_MOVES = 2**31


@dataclass(frozen=True, eq=False, repr=False)
class Match(Result):
    """Every game of a duplicate match. In rotation r, agent i of the lineup sits in seat (i + r) % players."""

    agents: tuple[str, ...]
    """The names of the lineup."""
    options: dict[str, Any]
    """The game options, as keyword arguments for `env`."""
    seeds: NDArray[np.uint64]
    """[games]: `env.reset(seed=...)` gives that game's deals."""
    hand_scores: Floats
    """[games, rotations, hands, agents], in the game's own points. A hand that a forfeit cut off is NaN."""
    moves: NDArray[np.int8]
    """[games, rotations, moves]: the actions in order of play, with no gap between hands, and -1 from a forfeit on."""
    forfeits: NDArray[np.int8] | None = None
    """[games, rotations]: the agent that forfeited, or -1. None unless `on_illegal` is "forfeit"."""
    self_play: bool = False
    """Whether the same agent was in every seat."""
    _played_at: Table | None = field(default=None, kw_only=True)

    @property
    def margins(self) -> Floats:
        """[games, agents]: points per hand ahead of the opponents' mean, averaged over the rotations."""
        return margins(self._table, self._played)

    @property
    def wins(self) -> Floats:
        """[games, agents]: the share of the rotations won."""
        return win_shares(self._table, self._played)

    @property
    def summaries(self) -> tuple[Summary, ...]:
        """One for each agent of the lineup."""
        return tuple(summarise(self._table, [self._played], place, self.self_play) for place in range(len(self.agents)))

    def records(self) -> Iterator[GameRecord]:
        """Every game in every rotation, for `save_records`. A forfeited game ends before the illegal action."""
        if self._table != Table(**self.options):
            raise ValueError(
                f"the rules of {self._table.game} have changed since this match. Play it again for records."
            )
        for seed, rotations in zip(self.seeds.tolist(), self.moves, strict=True):
            for rotation, moves in enumerate(rotations):
                seated = self.agents[-rotation:] + self.agents[:-rotation]
                yield GameRecord.from_seed(self.options, seed, moves[moves != NOT_PLAYED].tolist(), seated)

    def to_rows(self) -> list[Row]:
        """A row for each agent of the lineup, with its summary."""
        pairs = zip(self.agents, self.summaries, strict=True)
        return [{"agent": name, **summary.to_rows()[0]} for name, summary in pairs]

    def __repr__(self) -> str:
        return "\n".join(f"{name}: {summary}" for name, summary in zip(self.agents, self.summaries, strict=True))

    def _text_tables(self) -> list[TextTable]:
        columns = {"Agent": self.agents, **summary_columns(self.summaries)}
        return [TextTable(columns, caption=caption(self, len(self.seeds)), notes=[INTERVALS_NOTE])]

    @property
    def _table(self) -> Table:
        """The rules as they were, even if the game has since been registered again."""
        return self._played_at or Table(**self.options)

    @property
    def _played(self) -> PlayedGames:
        forfeits = np.full(self.moves.shape[:2], NO_FORFEIT, np.int8) if self.forfeits is None else self.forfeits
        return PlayedGames(self.seeds, self.hand_scores, self.moves, forfeits)


def match(
    lineup: Sequence[AgentLike],
    games: int = 1000,
    seed: int | None = 0,
    *,
    threads: int | None = None,
    **game_options: Any,
) -> Match:
    """Play one agent in each seat, rotate them through the seats on the same deals, and keep every game.

    Args:
        lineup: a list of anything that `make_agent` takes. Its length is the default number of players. In a team
            game, the agents are partners as the seats of `env.teams` are.
        games: how many games to deal. Each is played once in every rotation.
        seed: fixes the deals and the agents' random choices. None draws a fresh one.
        threads: every core by default, or one if an agent is not `thread_safe`. It changes no result.
        **game_options: as for `env`. They default to those of the first stored policy in the lineup. With
            `on_illegal="forfeit"`, an illegal card loses that game and the match goes on.
    """
    if not is_list(lineup):
        raise ValueError(f"a lineup is a list with one agent for each seat, not {lineup!r}")
    if game_options.get("num_players") is None:
        game_options["num_players"] = len(lineup)
    table = table_of_agents(lineup, game_options)
    duplicate = Duplicate(table, lineup, games, seed, threads)
    most = MAX_STORED_MOVES // (table.num_players * table.num_hands * table.steps_per_hand)
    if duplicate.games > most:
        raise ValueError(f"a match keeps every move, so it is limited to {most:,} games here. For more, use evaluate.")
    played = PlayedGames(*map(np.concatenate, zip(*duplicate.play(), strict=True)))
    return Match(
        agents=duplicate.names,
        options=table.options,
        seeds=played.seeds,
        hand_scores=played.hand_scores,
        moves=played.moves,
        forfeits=played.forfeits if table.on_illegal == "forfeit" else None,
        self_play=duplicate.self_play,
        _played_at=table,
    )


def evaluate(
    agent: AgentLike,
    against: AgentLike | None = None,
    games: int = 1000,
    seed: int | None = 0,
    *,
    partner: AgentLike | None = None,
    threads: int | None = None,
    **game_options: Any,
) -> Summary:
    """Measure `agent` in one seat, or as a whole team, with `against` in all the other seats.

    The result is the first summary of that `match`. No game is kept, so the memory does not grow with their number.

    Args:
        against: by default `heuristic`, or `random` in a game that has none.
        partner: in a team game, who sits beside the agent. By default, the agent itself.

    The other arguments are those of `match`.
    """
    table = table_of_agents([agent, partner, against], game_options)
    opponent = scripted_agents(table)[-1] if against is None else against
    duplicate = Duplicate(table, one_against_the_rest(agent, opponent, table, partner), games, seed, threads)
    return summarise(table, duplicate.play(), 0, duplicate.self_play)


def one_against_the_rest(
    agent: AgentLike, opponent: AgentLike, table: Table, partner: AgentLike | None = None
) -> list[AgentLike]:
    """A lineup in which the agent, with its partner or with copies of itself, is the first team."""
    _, *partners = table.teams[0]
    if partner is not None and not partners:
        raise ValueError(f"{table} has no teams, so leave the partner out. To choose each seat's agent, use match.")
    beside = agent if partner is None else partner
    return [agent, *(beside if seat in partners else opponent for seat in range(1, table.num_players))]


def listed(agents: AgentLike | Iterable[AgentLike], what: str) -> list[AgentLike]:
    """One agent or several, as a list that is not empty. A generator, as from `Path.glob`, will do."""
    if isinstance(agents, str) or not isinstance(agents, Iterable):
        return [agents]
    if not (several := list(agents)):
        raise ValueError(f"{what} is empty. Name at least one agent.")
    return several
