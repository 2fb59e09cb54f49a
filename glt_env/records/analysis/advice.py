"""`advise`: what each legal move is worth to a player who tells their own cards and the play so far."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...agents.factory import AgentLike, agent_at, table_of_agents
from ...agents.policies.policy import Policy
from ...agents.search.base import SearchAgent
from ...agents.search.expert import Expert
from ...display.words import describe
from ...engine.bits import Bits
from ...games.table import Table
from ...results.base import Result
from ...results.tables import Row, TextTable, figure, one_line
from ...worlds.story import Moves, Names, observation_of
from .games import default_search, search_agent


@dataclass(frozen=True, repr=False)
class Advice(Result):
    """What `advise` found. `print` it for the position and a table."""

    position: str
    """In words, as `env.describe` gives it."""
    agent: str
    searcher: str
    probabilities: dict[str, float]
    """Each legal action's, by its name: those of the agent's policy, or 1 for the choice of an agent that has none."""
    values: dict[str, float]
    """Each one's margin for the hand, in points, as one search by the `searcher` found it."""

    def to_rows(self) -> list[Row]:
        """A row for each legal action, the likeliest first."""
        names = sorted(self.values, key=lambda name: (-round(self.probabilities[name], 3), -self.values[name]))
        return [{"action": name, "probability": self.probabilities[name], "value": self.values[name]} for name in names]

    def __repr__(self) -> str:
        return f"{self.position}\n\n{self._to_text()}"

    def _text_tables(self) -> list[TextTable]:
        names = [str(row["action"]) for row in self.to_rows()]
        columns = {
            "Action": names,
            "Probability": [f"{self.probabilities[name]:.1%}" for name in names],
            "Value": [figure(self.values[name], 2, "+") for name in names],
        }
        sources = f"The probabilities are those of {one_line(self.agent)}."
        estimate = f"A value is the hand's margin in points, as one search by {one_line(self.searcher)} estimates it."
        return [TextTable(columns, notes=[sources, estimate])]


def advise(
    hand: Names,
    moves: Moves = (),
    *,
    agent: AgentLike | None = None,
    seat: int | None = None,
    dealer: int | None = None,
    shown: Names = (),
    first_hand: int = 0,
    seed: int | None = 0,
    **options: Any,
) -> Advice:
    """Each legal action's probability and value, for a player who is on turn. The story is that of `observation_of`.

    Args:
        agent: by default "expert", or "pimc" at a table with no shipped policy. The values of a policy come from
            "expert" on top of it, and those of any other agent that does not search from "pimc".
        seat: by default, the one that is on turn after the moves.
    """
    table = table_of_agents([agent], options)
    hand, moves, shown = (part if isinstance(part, str) else list(part) for part in (hand, moves, shown))  # type: ignore[assignment]
    seen = _on_turn(table, seat, hand=hand, moves=moves, dealer=dealer, shown=shown, first_hand=first_hand)
    player = agent_at(table, default_search([table]) if agent is None else agent, seed)
    if isinstance(player, Policy):
        searcher = search_agent(agent_at(table, "expert", seed, policy=player), table)
    else:
        searcher = player if isinstance(player, SearchAgent) else search_agent(agent_at(table, "pimc", seed), table)

    turn = seen["observation"][None], seen["action_mask"][None]
    values, policy = searcher.action_values(*turn)[0], player.policy if isinstance(player, Expert) else player
    if isinstance(policy, SearchAgent):  # a second search might choose otherwise
        chances = np.arange(len(values)) == np.nanargmax(values)
    else:
        chances = (policy.probabilities if isinstance(policy, Policy) else policy.action_probabilities)(*turn)[0]
    legal = {table.action_names[action]: action for action in np.flatnonzero(seen["action_mask"])}
    by_name = [{name: float(column[action]) for name, action in legal.items()} for column in (chances, values)]
    return Advice(describe(table, table.position_of(seen)), policy.name, searcher.name, *by_name)


def _on_turn(table: Table, seat: int | None, **story: Any) -> dict[str, Bits]:
    """Try each seat. If none fits, the error is that of the seat with which the story gets furthest."""
    errors = []
    for tried in range(table.num_players) if seat is None else [seat]:
        try:
            seen = observation_of(seat=tried, **story, **table.options)
        except ValueError as error:
            errors.append(error)
            continue
        if seen["action_mask"].any():
            return seen
    if len(errors) < (table.num_players if seat is None else 1) and (seat is not None or not errors):
        raise ValueError("after these moves it is another player's turn. Give the moves up to this player's own.")
    furthest = max(errors, key=lambda error: getattr(error, "moves_told", 0))
    if len(errors) < table.num_players and seat is None:
        raise ValueError(f"after these moves it is another player's turn. From another seat, {furthest}")
    raise furthest
