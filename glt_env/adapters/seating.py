"""Who sits where in the Gymnasium environments: one learner, and an opponent in every other seat."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._checks import checked_seed, whole_number
from ..agents.specs import make_agent
from ..envs.base import TableEnv
from ..envs.illegal import IllegalActionError
from ..games.core.chance import scaled, stream_for
from ..games.core.row import Games
from ..games.table import MAX_HANDS

# An episode's lower streams shuffle its hands.
_SEAT_STREAM = MAX_HANDS
OPPONENT_FAILED = "an opponent failed in the middle of its turn; call reset()"


class Seating:
    def __init__(self, env: TableEnv, seat: int | None, opponent: Any) -> None:
        self._players = players = env.num_players
        self._seat = None if seat is None else whole_number("seat", seat, 0, players - 1)
        specs = list(opponent) if isinstance(opponent, list | tuple) else [opponent] * (players - 1)
        if len(specs) != players - 1:
            raise ValueError(
                f"opponent lists {len(specs)} agents, but a table of {players} has {players - 1} other seats; "
                "give one agent for all of them, or one for each, clockwise from the learner's left"
            )
        # Both by place: 1 is on the learner's left. A spec that fills several places is loaded once.
        self.specs = dict(enumerate(specs, start=1))
        distinct = {id(spec): spec for spec in specs}
        # With a seed, a ready-made agent is copied, so that `reseed` leaves the user's own alone.
        self._agents = {key: make_agent(spec, env, checked_seed(None)) for key, spec in distinct.items()}
        self.opponents = {place: self._agents[id(spec)] for place, spec in self.specs.items()}

    def learner_seats(self, games: Games) -> NDArray[np.int64]:
        """A drawn seat follows from the game's seed and episode, so single and vector environments agree on it."""
        if self._seat is not None:
            return np.full(len(games), self._seat, np.int64)
        streams = stream_for(stream_for(games["seed"], games["episode"]), _SEAT_STREAM)
        return np.asarray(scaled(streams, self._players))

    def reseed(self, generator: np.random.Generator) -> None:
        for agent in self._agents.values():
            agent.reseed(int(generator.integers(2**63)))

    def illegal_card(self, place: int, refusal: IllegalActionError) -> IllegalActionError:
        """An opponent never forfeits: its faults would reach the learner as rewards."""
        return IllegalActionError(f"The opponent {self.opponents[place].name!r} chose an illegal card. {refusal}")
