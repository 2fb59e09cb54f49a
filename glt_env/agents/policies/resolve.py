"""`resolve`: a policy that solves the last tricks of each hand."""

import numpy as np
from numpy.typing import ArrayLike

from ..._checks import whole_number
from ...engine.bits import Bits
from ...envs.base import EnvLike
from ...networks.network import Logits
from ...solvers.subgames import SubgameSolver, is_solved_whole, longest_whole_endgame
from ...worlds.weighing import OpponentModel
from ..base import Probabilities, checked_positions
from .policy import Policy
from .tabular import logits_of

MAX_ITERATIONS = 100_000
WHOLE_ITERATIONS, PARTIAL_ITERATIONS = 40, 16
"""The defaults. A subgame that leaves out deals is larger, and could not be made exact by more iterations."""
NOISE = 0.05
"""The share of the earlier choices that are taken to be random, so that no deal is ruled out."""


class Resolve(Policy):
    """Plays as `policy` until the last `tricks` tricks, and then plays its part of a solution of the subgame.

    Its probabilities are a function of the observation alone. By default it solves as many tricks as it can without
    leaving out a deal, and samples if its policy does. A longer endgame keeps only its likeliest deals, and the policy
    plays wherever none of those fits.
    """

    _can_transfer = False

    def __init__(
        self,
        env: EnvLike,
        seed: int | None,
        policy: Policy,
        tricks: int | None = None,
        iterations: int | None = None,
        sample: bool | None = None,
    ) -> None:
        super().__init__(env, seed, policy.sample if sample is None else sample)
        self.name, self.policy_name, self.sha256 = "resolve", policy.name, policy.sha256
        self.policy_steps = policy.policy_steps
        self.thread_safe, self.needs_features = policy.thread_safe, policy.needs_features
        self._policy = policy
        table = self.game_table
        self._tricks = whole_number(
            "tricks", longest_whole_endgame(table) if tricks is None else tricks, 1, table.setup.hand_size
        )
        if iterations is None:
            iterations = WHOLE_ITERATIONS if is_solved_whole(table, self._tricks) else PARTIAL_ITERATIONS
        iterations = whole_number("iterations", iterations, 1, MAX_ITERATIONS)
        self._solver = SubgameSolver(
            table, OpponentModel(policy._checked_probabilities, NOISE), self._tricks, iterations
        )

    @property
    def tricks(self) -> int:
        """How many of the last tricks it solves."""
        return self._tricks

    def probabilities(self, observations: ArrayLike, masks: ArrayLike) -> Probabilities:
        arrays, flags = self._checked_turns(observations, masks)
        probabilities, solved = np.zeros(flags.shape, np.float32), np.zeros(len(flags), np.bool_)
        held = arrays[:, self.game_table.observation.fields["hand"].slice].sum(axis=1)
        late = np.flatnonzero((held <= self._tricks) & (flags.sum(axis=1) > 1))
        if late.size:
            positions = checked_positions(self.game_table, arrays[late], flags[late])
            # A hand is also short while its cards are being passed.
            in_time = positions["tricks_done"] >= self.game_table.setup.hand_size - self._tricks
            late, positions = late[in_time], positions[in_time]
            found = self._solver.probabilities(positions, flags[late] != 0, self._stop_if_abandoned)
            probabilities[late], solved[late] = found
        if not solved.all():
            probabilities[~solved] = self._policy._checked_probabilities(arrays[~solved], flags[~solved])
        return probabilities

    def logits(self, observations: Bits, masks: Bits) -> Logits:
        return logits_of(self.probabilities(observations, masks))
