"""One seat of one game, as a Gymnasium environment."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..envs import factories, spaces
from ..envs.aec import Observation
from .seat_env import Card, Info, SeatEnv
from .seating import Opponents


class GymEnv(SeatEnv[dict[str, Any], Card]):
    """One game as a Gymnasium environment. The learner takes a seat, and the opponents move inside `reset` and `step`.

    Args:
        game: "glt" for Good Little Tricks, or "greem".
        opponent: anything that `make_agent` takes; or a list of one for each other seat, clockwise from the
            learner's left.
        seat: the learner's seat. By default it is drawn at each reset.
        on_illegal: whether the learner's illegal card should "forfeit" the game or "raise" an error. An opponent's
            always raises.
        render_mode: None, "ansi", "human" or "rgb_array".
        **game_options: the other options of `glt_env.env`.
    """

    def __init__(
        self,
        game: str = "glt",
        *,
        opponent: Opponents = "heuristic",
        seat: int | None = None,
        on_illegal: str = "forfeit",
        render_mode: str | None = None,
        **game_options: Any,
    ) -> None:
        env = factories.env(game, on_illegal=on_illegal, render_mode=render_mode, **game_options)
        super().__init__(env, opponent, seat)
        self.observation_space = spaces.observation_space(self._table, self.features)
        self.action_space = spaces.action_space(self._table)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Observation, Info]:
        """Start a game, and play up to the learner's first turn. `options` are those of `glt_env.env`."""
        self._start(seed, options)
        return self._observe(), self._info()

    def step(self, action: Card) -> tuple[Observation, float, bool, bool, Info]:
        """Play a card. The reward is all that the learner is paid until its next turn."""
        self._require_turn()
        reward = self._play(action)
        return self._observe(), reward, self._is_over(), False, self._info()

    def action_masks(self) -> NDArray[np.bool_]:
        """The learner's legal cards, as sb3-contrib asks for them."""
        return self._observe()["action_mask"].astype(np.bool_)
