"""What the search agents share."""

from abc import abstractmethod
from collections.abc import Callable
from functools import lru_cache
from typing import TypeAlias, TypeGuard

import numpy as np
from numpy.typing import ArrayLike

from ..._checks import one_of
from ...engine.arrays import Floats, Integers
from ...engine.bits import Bits
from ...engine.row import Rows
from ...envs.base import EnvLike
from ...envs.simulator import Simulator
from ...envs.trial import prepare_heuristic
from ...games.table import Table
from ...worlds.sampling import checked_weights, real_worlds, sample_worlds
from ..base import Agent, BatchAgent, checked_positions, users_code
from . import kernels

Beliefs: TypeAlias = Callable[[dict[str, Bits]], ArrayLike]
"""From an observation to the weights that `redeal` takes as `where`."""


class SearchAgent(BatchAgent):
    """An agent that plays out the worlds that fit an observation: `pimc`, `ismcts` or `expert`. Use `make_agent`."""

    thread_safe = True
    needs_features = False

    def __init__(
        self, env: EnvLike, seed: int | None = None, beliefs: Beliefs | None = None, peek: bool = False
    ) -> None:
        super().__init__(env, seed)
        if beliefs is not None and (peek or not callable(beliefs)):
            raise ValueError("beliefs must be a function from an observation to weights, and has no use with peek")
        self._beliefs, self._peek = beliefs, one_of("peek", peek, (False, True))
        self.thread_safe = self.thread_safe and beliefs is None

    @property
    def peek(self) -> bool:
        """Whether it is an oracle, which is given the real world. Only matches and analyses can do that."""
        return self._peek

    @property
    def _is_double_dummy(self) -> bool:
        """Whether its values of cards are those of perfect play in the real world, with no noise."""
        return False

    def action_values(self, observations: ArrayLike, masks: ArrayLike) -> Floats:
        """[games, actions]: the mean margin that search finds for each action, in points, for the current hand.

        An illegal one has NaN, and so does one that `ismcts` had too few simulations to try. `pimc` and `expert` value
        every legal action on the same worlds. Each call draws new worlds from the agent's random stream. Here
        `expert` searches at any point of the hand, drops no action, and adds no bonus.
        """
        arrays, flags = self._checked_turns(observations, masks)
        return self._mean_margins(self._positions(arrays, flags), flags)

    def _peeked_values(self, games: Rows) -> Floats:
        return self._mean_margins(real_worlds(self.game_table, games), self.game_table.legal_masks(games).view(np.int8))

    def _peeked_actions(self, games: Rows, masks: Bits) -> Integers:
        return self._best(masks, lambda rows: real_worlds(self.game_table, games.take(rows)))

    def _positions(self, observations: Bits, masks: Bits) -> Rows:
        refuse_an_oracle(self)
        return checked_positions(self.game_table, observations, masks)

    def _where(self, position: Rows) -> Floats | None:
        """The weights that the agent's beliefs give the cards."""
        if self._beliefs is None:
            return None
        observations, masks = Simulator(self.game_table, position).observe()
        with users_code(self):
            weights = self._beliefs({"observation": observations[0], "action_mask": masks[0]})
        return checked_weights(self.game_table, weights, f"the beliefs of {self.name}")

    def _worlds(self, position: Rows, count: int, where: Floats | None) -> Rows:
        """Each has a random stream of its own."""
        worlds = (
            np.repeat(position, count) if self.peek else sample_worlds(position, count, int(self._kernel_key()), where)
        )
        worlds["stream"] = self.random_stream.bit_generator.random_raw(count)
        return worlds

    @abstractmethod
    def _mean_margins(self, positions: Rows, masks: Bits) -> Floats:
        """`action_values`, for public positions or an oracle's worlds, in which the player on turn is player 0."""

    def _choose_actions(self, observations: Bits, masks: Bits) -> Integers:
        return self._best(masks, lambda rows: self._positions(observations[rows], masks[rows]))

    def _best(self, masks: Bits, positions_of: Callable[[Integers], Rows]) -> Integers:
        actions: Integers = masks.argmax(axis=1)
        rows = np.flatnonzero(masks.sum(axis=1) > 1)
        if rows.size:
            actions[rows] = np.nanargmax(self._preferences(positions_of(rows), masks[rows]), axis=1)
        return actions

    def _preferences(self, positions: Rows, masks: Bits) -> Floats:
        """[positions, actions]: the action with the highest number is taken, and never one with NaN."""
        return self._mean_margins(positions, masks)


def is_an_oracle(agent: object) -> TypeGuard[SearchAgent]:
    return isinstance(agent, SearchAgent) and agent.peek


def refuse_an_oracle(agent: Agent) -> None:
    if is_an_oracle(agent):
        raise ValueError(
            f"{agent.name} peeks at the real cards, and here it has only an observation. It can play in matches and"
            " judge in analyses. Anywhere else, leave peek out."
        )


@lru_cache(maxsize=64)
def typical_point(table: Table) -> float:
    """A tenth of the spread of a hand's margin. The searches' constants were tuned where that is about one point."""
    if table.description.trick_game is None:
        return 1.0
    prepare_heuristic(table)
    games = Simulator.start(table, np.arange(1024, dtype=np.uint64)).rows
    margins = np.empty((len(games), 1))
    kernels.heuristic_margins(games, np.full(len(games), -1), table.rows(1), margins)
    return max(float(margins.std()) / 10, 1e-3)
