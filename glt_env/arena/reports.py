"""The wording that the arena's results share: who played, and under what conditions."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol

from ..agents.base import Agent
from ..agents.policies.policy import Policy
from ..games.table import Table
from ..results.tables import count_of

INTERVALS_NOTE = "Margins are in points per hand, and higher is better. Brackets hold 95% confidence intervals."


class Player(NamedTuple):
    """What a report says about an agent that played."""

    name: str
    sha256: str | None
    sampled: bool | None
    """Whether a policy drew its cards or played the likeliest. None for any other agent."""
    policy: str | None
    """The policy that a search agent built on."""
    steps: int | None
    """How long its policy was trained."""
    checkpoint: str | None = None
    """The name of its file in the run folder, if all of the run's checkpoints were evaluated."""

    @classmethod
    def of(cls, agent: Agent) -> "Player":
        sampled = agent.sample if isinstance(agent, Policy) else None
        return cls(agent.name, agent.sha256, sampled, agent.policy_name, agent.policy_steps)

    def json_keys(self, role: str) -> dict[str, object]:
        details = {"sha256": self.sha256, "sampled": self.sampled, "policy": self.policy}
        return {role: self.name} | {f"{role}_{key}": value for key, value in details.items()}

    def described(self, briefly: bool = False) -> str:
        details = [f"searching with {self.policy}"] if self.policy else []
        if self.sampled:
            details.append("sampled cards")
        elif self.sampled is not None and not briefly:
            details.append("likeliest card, not sampled")
        return f"{self.name} ({', '.join(details)})" if details else self.name


class HasOptions(Protocol):
    @property
    def options(self) -> Mapping[str, Any]: ...


NOBODY = Player("nobody", None, None, None, None)
"""The opponent in a cooperative game."""


def conditions_of(result: HasOptions) -> str:
    """The game and its rules in words, such as "GREEM with 4 players, 1 hand per game"."""
    table = Table(**result.options)
    most = "at most " if result.options.get("play_to") else ""
    return f"{table}, {most}{count_of(table.num_hands, 'hand')} per game"


def caption(result: HasOptions, games: int, seatings: str = "rotations") -> list[str]:
    where = "from every seat" if seatings == "rotations" else "in every seating that has both agents"
    return [f"{conditions_of(result)}.", f"{count_of(games, 'game')}, each played once {where}."]
