"""`match` keeps every hand's scores, and `evaluate` keeps only the summary."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._checks import checked_seed, is_list, one_of
from ..agents.factory import AgentLike, table_of_agents
from ..agents.scripted import scripted_agents
from ..engine.arrays import Floats, Integers
from ..games.table import Table
from ..records.record import GameRecord
from ..results.base import Result
from ..results.intervals import PerHand
from ..results.tables import Row, TextTable
from .duplicate import NO_FORFEIT, NOT_PLAYED, Duplicate, PlayedGames, first_hands, make_agents
from .reports import INTERVALS_NOTE, caption
from .statistics import Summary, hands_counted, lead_totals, margins, side_of, summarise, summary_columns, win_shares

MAX_STORED_MOVES = 2**31
SEATINGS = ("rotations", "all")
_AGENT, _PARTNER, _OPPONENT = range(3)


@dataclass(frozen=True, eq=False, repr=False)
class Match(Result):
    """Every game of a duplicate match. In rotation r, agent i of the lineup sits in seat (i + r) % players."""

    agents: tuple[str, ...]
    """The names of the lineup."""
    options: dict[str, Any]
    """The game options, as keyword arguments for `env`."""
    seeds: NDArray[np.uint64]
    """[games]: `env.reset(seed=...)` gives that game's deals. See also `first_hands`."""
    hand_scores: Floats
    """[games, rotations, hands, agents], in the game's own points. A hand that was not played is NaN."""
    moves: NDArray[np.int8]
    """[games, rotations, moves]: the actions in order of play, with no gap between hands, and -1 after the last."""
    forfeits: NDArray[np.int8] | None = None
    """[games, rotations]: the agent that forfeited, or -1. None unless `on_illegal` is "forfeit"."""
    self_play: bool = False
    """Whether the same agent was in every seat."""
    _played_at: Table | None = field(default=None, kw_only=True)
    _peeked: bool = field(default=False, kw_only=True)
    _players: tuple[int, ...] = field(default=(), kw_only=True)

    @property
    def first_hands(self) -> Integers:
        """[games]: the number of each game's first hand, which `reset` takes as the option `hand`."""
        return first_hands(self._table, range(len(self.seeds)))

    @property
    def margins(self) -> Floats:
        """[games, agents]: points per hand ahead of the other seats or teams, whoever sits there."""
        return margins(self._table, self._played)

    @property
    def wins(self) -> Floats:
        """[games, agents]: the share of the rotations won."""
        return win_shares(self._table, self._played)

    @property
    def summaries(self) -> tuple[Summary, ...]:
        """One for each agent of the lineup. An agent's copies count together, so two against two gives their gap."""
        places = range(len(self.agents))
        sides = (side_of(self._table, self._players or places, place) for place in places)
        return tuple(summarise(self._table, [[(self._played, own)]], self.self_play, self._peeked) for own in sides)

    def records(self) -> Iterator[GameRecord]:
        """Every game in every rotation, for `save_records`. A forfeited game ends before the illegal action."""
        if self._table != Table(**self.options):
            raise ValueError(
                f"the rules of {self._table.game} have changed since this match. Play it again for records."
            )
        for seed, first, rotations in zip(self.seeds.tolist(), self.first_hands.tolist(), self.moves, strict=True):
            for rotation, moves in enumerate(rotations):
                seated = self.agents[-rotation:] + self.agents[:-rotation]
                yield GameRecord.from_seed(
                    self.options, seed, moves[moves != NOT_PLAYED].tolist(), seated, first_hand=first
                )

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
    return kept(Duplicate(table, lineup, games, seed, threads))


def kept(duplicate: Duplicate) -> Match:
    """Play a match, and keep every game."""
    table = duplicate.table
    most = MAX_STORED_MOVES // (table.num_players**2 * table.num_hands * table.setup.hand_size)
    if duplicate.games > most:
        raise ValueError(f"a match keeps every move, so it is limited to {most:,} games here. For more, use evaluate.")
    played = PlayedGames.joined(duplicate.play())
    return Match(
        agents=duplicate.names,
        options=table.options,
        seeds=played.seeds,
        hand_scores=played.hand_scores,
        moves=played.moves,
        forfeits=played.forfeits if table.on_illegal == "forfeit" else None,
        self_play=not any(duplicate.players),
        _played_at=table,
        _players=duplicate.players,
        _peeked=duplicate.peeked,
    )


def evaluate(
    agent: AgentLike,
    against: AgentLike | None = None,
    games: int = 1000,
    seed: int | None = 0,
    *,
    partner: AgentLike | None = None,
    seatings: str = "rotations",
    threads: int | None = None,
    **game_options: Any,
) -> Summary:
    """Measure `agent` in one seat, or as a whole team, with `against` in all the other seats.

    The result is the first summary of that `match`. No game is kept, so the memory does not grow with their number.

    Args:
        against: by default `heuristic`, or `random` in a game that has none. A cooperative game has no opponents.
        partner: in a team game, who sits beside the agent. By default, the agent itself.
        seatings: with "all", each deal is played in every seating that has both agents, which is 14 for four players
            without teams. The margin is then the gap between the two agents' mean scores.

    The other arguments are those of `match`.
    """
    table = table_of_agents([agent, partner, against], game_options)
    check_opponent(table, against)
    opponent = scripted_agents(table)[-1] if against is None else against
    return Contest(table, agent, opponent, partner, seatings, games, seed, threads).summary()


class Contest:
    """One agent, or its team, against one opponent: a duplicate match for each lineup, all on the same deals."""

    def __init__(
        self,
        table: Table,
        agent: AgentLike,
        opponent: AgentLike,
        partner: AgentLike | None,
        seatings: str,
        games: int,
        seed: int | None,
        threads: int | None,
    ) -> None:
        if partner is not None and len(table.teams[0]) == 1:
            raise ValueError(f"{table} has no teams, so leave the partner out. To choose each seat's agent, use match.")
        lineups, seed = _lineups(table, partner is not None, one_of("seatings", seatings, SEATINGS)), checked_seed(seed)
        made = make_agents([agent, agent if partner is None else partner, opponent], table, seed)
        self._table, self._sides = table, [np.array(roles) != _OPPONENT for roles in lineups]
        self.duplicates = [
            Duplicate(table, [made[role] for role in roles], games, seed, threads, rotations)
            for roles, rotations in lineups.items()
        ]

    def summary(self, matches: Sequence[Match] = ()) -> Summary:
        """Of the matches that were kept from its `duplicates`, or else of games that are played now and not kept."""
        parts = [iter([match._played]) for match in matches] or [duplicate.play() for duplicate in self.duplicates]
        batches = (list(zip(batch, self._sides, strict=True)) for batch in zip(*parts, strict=True))
        return summarise(self._table, batches, not any(self.duplicates[0].players), self.duplicates[0].peeked)

    def by_game(self) -> tuple[Floats, float]:
        """For its first lineup: a sample for each game, whose mean is the margin; and a game's mean number of hands."""
        table, leads, hands = self._table, [], []
        for played in self.duplicates[0].play():
            leads.append(lead_totals(table, played, self._sides[0]))
            hands.append(hands_counted(table, played))
        games = np.vstack(leads)
        return PerHand(games).samples(games), float(np.vstack(hands).mean())


def _lineups(table: Table, has_partner: bool, seatings: str) -> dict[tuple[int, ...], int]:
    """Each lineup's roles, by place, and the number of its rotations to play. Partners stay together."""
    players, teams = table.num_players, len(table.teams)

    def roles(own_teams: Sequence[bool]) -> tuple[int, ...]:
        own = (_PARTNER if has_partner and place >= teams else _AGENT for place in range(players))
        return tuple(role if own_teams[place % teams] else _OPPONENT for place, role in enumerate(own))

    if seatings == "rotations" or teams == 1:
        return {roles([team == 0 for team in range(teams)]): players}
    lineups: dict[tuple[int, ...], int] = {}
    for others in product((False, True), repeat=teams - 1):
        lineup = roles([True, *others])
        turned = {lineup[places:] + lineup[:places] for places in range(players)}
        if not all(others) and turned.isdisjoint(lineups):
            lineups[lineup] = len(turned)
    return lineups


def check_opponent(table: Table, against: object) -> None:
    if against is not None and len(table.teams) == 1:
        warnings.warn(
            f"{table} is cooperative, so no opponent is seated. To put another agent beside yours, give it as partner.",
            stacklevel=3,
        )


def listed(agents: AgentLike | Iterable[AgentLike], what: str) -> list[AgentLike]:
    """One agent or several, as a list that is not empty. A generator, as from `Path.glob`, will do."""
    if isinstance(agents, str) or not isinstance(agents, Iterable):
        return [agents]
    if not (several := list(agents)):
        raise ValueError(f"{what} is empty. Name at least one agent.")
    return several
