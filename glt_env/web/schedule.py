"""Running a study: who a participant is, and whom they meet next."""

import os
import random
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from ..agents.base import Agent
from ..agents.factory import AgentLike
from ..agents.policies.stored import StoredPolicy
from ..agents.spec import spec_of
from ..engine.digest import digest
from ..games.table import Table
from ..records.record import GameRecord, table_for
from ..results.tables import count_of
from ..sitting.game import HUMAN


def tidied(code: str) -> str:
    """A code without the spaces and invisible marks that come with pasting it, or with a keyboard of wide letters."""
    letters = unicodedata.normalize("NFKC", code)
    return "".join(letter for letter in letters if not letter.isspace() and unicodedata.category(letter) != "Cf")


def person(code: str) -> str:
    """The same for every way of typing a code."""
    return tidied(code).casefold()


def identity_of(given: AgentLike, agent: Agent) -> str:
    """A digest of what an agent is: its code, weights and options, and not the path by which they were found."""
    if (spec := spec_of(given)) is None:
        return digest((given, agent.name))
    code = spec.load() if spec.kind == "python" else None if isinstance(agent, StoredPolicy) else spec.target
    options = sorted((name, value.lower()) for name, value in spec.options.items() if name != "policy")
    return digest((code, agent.sha256, options))


class Seating(NamedTuple):
    """The participant's seat in a record, the agent that they met, and their partner if they had one."""

    seat: int
    agent: str
    partner: str | None


def seating_of(record: GameRecord) -> Seating:
    if list(record.agents).count(HUMAN) != 1:
        raise ValueError(f"a game of participant {record.participant!r} must have exactly one player called {HUMAN!r}")
    seat = record.agents.index(HUMAN)
    [team] = [team for team in table_for(record.options).teams if seat in team]
    opponents = dict.fromkeys(name for other, name in enumerate(record.agents) if other not in team)
    return Seating(seat, ", ".join(opponents), next((record.agents[other] for other in team if other != seat), None))


def conditions(table: Table) -> str:
    return f"{table}, {count_of(table.num_hands, 'hand')}"


class Schedule:
    """Each participant's `games` against each agent. It follows from their records, so a restart loses no place.

    `agents` gives each agent's identity by its name, and `partner` likewise for the partner, if there is one.
    """

    def __init__(self, table: Table, agents: Mapping[str, str], partner: Mapping[str, str], games: int) -> None:
        self.length, self.identities = games * len(agents), {**partner, **agents}
        self._table, self._agents, self._partner, self._games = table, agents, partner, games
        self._met: dict[str, list[tuple[str, int, bool]]] = defaultdict(list)  # each game's agent, seat and finish
        self._spellings: dict[str, str] = {}

    def note(self, record: GameRecord) -> None:
        """Count a game. One that was played under other conditions is refused, since it would split the study."""
        if record.participant is None:
            return
        table, (seat, agent, partner), stored = table_for(record.options), seating_of(record), record.study or {}
        if table != self._table:
            raise ValueError(f"its games are of {conditions(table)}, and this is {conditions(self._table)}")
        if partner and not _find(self._partner, partner, stored.get("partner")):
            raise ValueError(f"its games had {partner} as the partner")
        self._spellings.setdefault(person(record.participant), record.participant)
        if name := _find(self._agents, agent, stored.get("agent")):
            self._met[person(record.participant)].append((name, seat, record.finished))

    def spelling(self, code: str) -> str:
        """A code as its first game has it."""
        return self._spellings.get(person(code), code)

    def done(self, code: str) -> int:
        return sum(min(games, self._games) for games in self._finished(code).values())

    def next_game(self, code: str) -> tuple[str, int]:
        """The agent and the participant's seat.

        The agents come in rounds, each in a fresh random order (permuted blocks). The seat is the next one clockwise
        among those from which that agent was met least. An abandoned game is owed again, so leaving avoids no agent.
        """
        met, players, chance = self._met.get(person(code), []), self._table.num_players, random.SystemRandom()
        games = self._finished(code)
        if met and not met[-1][2] and games[met[-1][0]] < self._games:
            return met[-1][:2]
        agent = min(self._agents, key=lambda name: (games[name], chance.random()))
        first = met[-1][1] + 1 if met else chance.randrange(players)
        seats = [(first + step) % players for step in range(players)]
        return agent, min(seats, key=lambda seat: met.count((agent, seat, True)))

    def _finished(self, code: str) -> Counter[str]:
        return Counter(agent for agent, _, finished in self._met.get(person(code), []) if finished)


def _find(agents: Mapping[str, str], name: str, identity: str | None) -> str | None:
    """Today's name for the agent of a record. Records before version 3 have no identity, so their names must do."""
    same = next((own for own in agents if agents[own] == identity), None)
    namesake = next((own for own in agents if os.path.normpath(own) == os.path.normpath(name)), None)
    if identity and namesake and not same:
        raise ValueError(f"{name} has changed since it played those games")
    return same or namesake
