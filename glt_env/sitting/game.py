"""One game against agents. A terminal or a browser stands in front of it."""

import time
from collections.abc import Mapping

import numpy as np

from .._seeds import derive_seed
from ..agents.base import Agent, ask_for_actions
from ..agents.policies.policy import Policy
from ..agents.search.base import SearchAgent, refuse_an_oracle
from ..agents.stateful import Seats
from ..envs.simulator import OneGame, Payout
from ..games.table import Table
from ..records.record import GameRecord

HUMAN = "human"
"""The person's name in a record."""
USUAL_AGENTS = ("ppo-v2", "ppo", "heuristic", "pimc", "random")
"""The first that can play a table is its default."""
USUAL_TARGETS = {"hearts": 100, "spades": 500, "euchre": 10}
SEARCHES_IN_A_HINT = 8


def as_people_play(table: Table, options: Mapping[str, object]) -> Table:
    """The table with its game's usual target, unless the options give a length."""
    has_a_length = options.get("num_hands") is not None or options.get("play_to") is not None
    if has_a_length or table.game not in USUAL_TARGETS:
        return table
    return table.replace(num_hands=None, play_to=USUAL_TARGETS[table.game])


class Sitting:
    """`agents` are by seat. The person has the seat that is left over."""

    def __init__(self, table: Table, seed: int, agents: Mapping[int, Agent]) -> None:
        self.table, self.seed, self.agents = table, derive_seed(seed, "deals"), agents
        for agent in agents.values():
            refuse_an_oracle(agent)
        self.moves: list[int] = []
        self.go_back(0)

    def go_back(self, moves: int) -> None:
        """Start again, and make that many of the moves once more."""
        kept, self.moves = self.moves[:moves], []
        self.seconds: list[float] = []
        self.game, self._last_move = OneGame.start(self.table, np.array([self.seed], np.uint64)), time.monotonic()
        self._seats = Seats()
        for seat, agent in self.agents.items():
            self._seats.begin(agent, [0], [seat])
        for action in kept:
            if self._seats and self.game.turn in self.agents:
                self.choice()  # so that an agent with memory meets this turn again
            self.play(action)

    def choice(self) -> int:
        """What the agent on turn chooses."""
        turn = self.game.turn
        return int(self._seats.act(self.agents[turn], [0], [turn], *self.game.observe())[0])

    def play(self, action: int) -> Payout | None:
        self._seats.before_step(self.game, [action])
        payout, now = self.game.play(action), time.monotonic()
        self.moves.append(int(action))
        self.seconds.append(round(now - self._last_move, 3))
        self._last_move = now
        return payout

    def names(self, person: str = HUMAN) -> list[str]:
        return [self.agents[seat].name if seat in self.agents else person for seat in range(self.table.num_players)]

    def record(self) -> GameRecord:
        return GameRecord.from_seed(self.table.options, self.seed, self.moves, self.names())


def advice(adviser: Agent, game: OneGame) -> tuple[int, dict[int, str]]:
    """The adviser's move, and each legal one's figure, the best first: a policy's probability or a search's value."""
    observations, masks = game.observe()
    if isinstance(adviser, Policy):
        figures, form = adviser.probabilities(observations, masks)[0], ".0%"
    elif isinstance(adviser, SearchAgent):
        searches = [adviser.action_values(observations, masks)[0] for _ in range(SEARCHES_IN_A_HINT)]
        figures, form = np.mean(searches, axis=0), "+z.1f"
    else:
        return int(ask_for_actions(adviser, observations, masks)[0]), {}
    ranked = [action for action in np.argsort(-figures, kind="stable").tolist() if masks[0, action]]
    return ranked[0], {action: f"{figures[action]:{form}}".replace("+nan", "?") for action in ranked}
