"""One seat of one game, as a Gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from .._checks import as_integer, checked_seed
from ..envs.aec import Env, Observation
from ..envs.illegal import refusal
from ..games.table import Table
from .base import AecAdapter
from .seating import OPPONENT_FAILED, Seating


class GymEnv(AecAdapter, gymnasium.Env[dict[str, Any], Any]):
    """The learner takes one seat, and the opponents move inside `reset` and `step`.

    Args:
        opponent: anything that `make_agent` takes; or a list of one for each other seat, clockwise from the
            learner's left.
        seat: the learner's seat. By default it is drawn at each reset.
        on_illegal: what the learner's illegal card does. An opponent's always raises.
        **game_options: the other options of `glt_env.env`.
    """

    # `gymnasium.make` reads the render modes from the class.
    metadata = Env(Table()).metadata

    def __init__(
        self,
        game: str = "glt",
        *,
        opponent: Any = "heuristic",
        seat: int | None = None,
        on_illegal: str = "forfeit",
        render_mode: str | None = None,
        **game_options: Any,
    ) -> None:
        AecAdapter.__init__(self, Env(Table(game, on_illegal=on_illegal, **game_options), render_mode))
        self._seating = Seating(self._env, seat, opponent)
        self.observation_space = self._new_observation_space()
        self.action_space = self._new_action_space()
        self._seat = 0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Start a game, and play up to the learner's first turn. `options` are those of `glt_env.env`."""
        seed = None if seed is None else checked_seed(seed)
        self._env.reset(seed, options)
        super().reset(seed=seed)
        if seed is not None:
            self._seating.reseed(self.np_random)
        self._seat = int(self._seating.learner_seats(self._env._started())[0])
        self._let_opponents_play()
        return self._env.observe(self._learner), self._info()

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """Play a card. The reward is all that the learner is paid until its next turn."""
        self._env._started()
        if self._is_over():
            raise RuntimeError("the game is over; call reset()")
        if self._env.agent_selection != self._learner:
            raise RuntimeError(OPPONENT_FAILED)
        self._env.step(action)
        reward = self._env.rewards[self._learner] + self._let_opponents_play()
        return self._env.observe(self._learner), reward, self._is_over(), False, self._info()

    def action_masks(self) -> NDArray[np.bool_]:
        """The learner's legal cards, as sb3-contrib asks for them."""
        return self._env.observe(self._learner)["action_mask"].astype(np.bool_)

    @property
    def _learner(self) -> str:
        return self._env.possible_agents[self._seat]

    def _is_over(self) -> bool:
        return bool(self._env.terminations[self._learner])

    def _info(self) -> dict[str, Any]:
        return {**self._env.infos[self._learner], "seat": self._seat}

    def _let_opponents_play(self) -> float:
        """Play until the learner is on turn or the game is over, and return what the learner was paid."""
        env, learner, paid = self._env, self._learner, 0.0
        while env.agent_selection != learner and not self._is_over():
            place = (env.possible_agents.index(env.agent_selection) - self._seat) % self.num_players
            observation = env.observe(env.agent_selection)
            legal = observation["action_mask"].nonzero()[0].tolist()
            card = self._seating.opponents[place].act(observation)
            if as_integer(card) not in legal:
                raise self._seating.illegal_card(place, refusal(self._table, env._started()[0], card))
            env.step(card)
            paid += env.rewards[learner]
        return paid
