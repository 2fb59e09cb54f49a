"""One seat of one game, as a Gymnasium environment. The text environment shares its base class."""

from typing import Any, TypeVar

import gymnasium
import numpy as np
from numpy.typing import NDArray

from .._checks import as_integer
from ..agents.stateful import Seats
from ..envs import aec
from ..envs.aec import Env, Observation
from ..envs.base import simulator_of
from ..envs.illegal import refusal
from .base import AecAdapter
from .seating import OPPONENT_FAILED, OneSeat, Opponents, learner_seats

ObsType = TypeVar("ObsType")
ActType = TypeVar("ActType")
Action = int | np.integer[Any]
Info = dict[str, Any]


class SeatEnv(AecAdapter, OneSeat, gymnasium.Env[ObsType, ActType]):
    """The learner takes one seat, and its opponents move as soon as it is their turn."""

    # `gymnasium.make` reads the render modes from the class.
    metadata = aec.env().metadata

    def __init__(self, env: Env, opponent: Opponents, seat: int | None) -> None:
        AecAdapter.__init__(self, env)
        self._seat_players(opponent, seat)
        self._seat = 0
        self._lineup = self._next_lineup
        self._copies = Seats()

    def _start(self, seed: int | None, options: dict[str, Any] | None) -> None:
        """Start a game, and play up to the learner's first turn."""
        stream = self._new_stream(seed)
        self._env.reset(stream.game_seed if stream else None, options)
        self._lineup = self._next_lineup
        if stream:
            self._begin(stream)
        seats = learner_seats(simulator_of(self._env).rows, self._chosen_seat)
        self._seat = int(seats[0])
        self._lineup.begin(self._copies, np.arange(1), seats)
        self._let_opponents_play()

    def _require_turn(self) -> None:
        simulator_of(self._env)  # raises before the first reset
        if self._is_over():
            raise RuntimeError("the game is over; call reset()")
        if self._env.agent_selection != self._learner:
            raise RuntimeError(OPPONENT_FAILED)

    def _play(self, action: Action) -> float:
        """Play the learner's action, and return all that it is paid until its next turn."""
        return self._step(action) + self._let_opponents_play()

    def _step(self, action: Action) -> float:
        """Make anyone's move, and return what it pays the learner."""
        self._copies.before_step(simulator_of(self._env), [action])
        self._env.step(action)
        return self._env.rewards[self._learner]

    @property
    def _learner(self) -> str:
        return self._env.possible_agents[self._seat]

    def _is_over(self) -> bool:
        return bool(self._env.terminations[self._learner])

    def _observe(self) -> Observation:
        return self._env.observe(self._learner)

    def _info(self) -> Info:
        return {**self._env.infos[self._learner], "seat": self._seat}

    def _let_opponents_play(self) -> float:
        """Play until the learner is on turn or the game is over, and return what the learner was paid."""
        env, learner, paid = self._env, self._learner, 0.0
        while env.agent_selection != learner and not self._is_over():
            seat = env.possible_agents.index(env.agent_selection)
            place, observation = (seat - self._seat) % self.num_players, env.observe(env.agent_selection)
            legal = observation["action_mask"].nonzero()[0].tolist()
            action = self._lineup.action(place, observation, self._copies, seat)
            if as_integer(action) not in legal:
                raise self._lineup.illegal_action(place, refusal(self._table, simulator_of(env).rows[0], action))
            paid += self._step(action)
        return paid


class GymEnv(SeatEnv[dict[str, Any], Action]):
    """One game as a Gymnasium environment. The learner takes a seat, and the opponents move inside `reset` and `step`.

    Args:
        game: the name of any registered game.
        opponent: anything that `make_agent` takes; or a list of one for each other seat, clockwise from the
            learner's left, a partner's included. By default it is "heuristic", or "random" in a game that has none.
            A `StatefulAgent` gets a fresh copy for each seat and episode.
        seat: the learner's seat. By default it is drawn at each reset.
        on_illegal: whether the learner's illegal action should "forfeit" the game or "raise" an error. An opponent's
            always raises.
        render_mode: None, "ansi", "human" or "rgb_array".
        **game_options: the other options of `glt_env.env`.
    """

    def __init__(
        self,
        game: str = "glt",
        *,
        opponent: Opponents = None,
        seat: int | None = None,
        on_illegal: str = "forfeit",
        render_mode: str | None = None,
        **game_options: Any,
    ) -> None:
        env = aec.env(game, on_illegal=on_illegal, render_mode=render_mode, **game_options)
        super().__init__(env, opponent, seat)
        self.observation_space = self._observation_space()
        self.action_space = self._action_space()

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Observation, Info]:
        """Start a game, and play up to the learner's first turn. `options` are those of `glt_env.env`."""
        self._start(seed, options)
        return self._observe(), self._info()

    def step(self, action: Action) -> tuple[Observation, float, bool, bool, Info]:
        """Play a card, or bid. The reward is all that the learner is paid until its next turn."""
        self._require_turn()
        reward = self._play(action)
        return self._observe(), reward, self._is_over(), False, self._info()

    def action_masks(self) -> NDArray[np.bool_]:
        """The learner's legal actions, as sb3-contrib asks for them."""
        return self._observe()["action_mask"].astype(np.bool_)
