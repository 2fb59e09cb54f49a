"""One seat of each of many games, as a Gymnasium vector environment on the batch engine."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from .._checks import MAX_GAMES, checked_seed, integer_array, whole_number
from ..envs.aec import Observation
from ..envs.base import TableEnv, observations_of
from ..envs.batch import BatchEnv
from ..envs.illegal import refusal
from ..games.core.bits import Bits
from ..games.table import Table
from . import kernels
from .seating import OPPONENT_FAILED, Seating

Rewards = NDArray[np.float64]
Flags = NDArray[np.bool_]

_ONLY_IN_SYNC = 'the native vector environment has no {}; pass vectorization_mode="sync" to make_vec'


class GymVectorEnv(TableEnv, VectorEnv[Observation, Any, Any]):
    """What `gymnasium.make_vec` makes. It takes the options of `GymEnv`, and plays as that many of them would.

    A finished game shows an empty mask. The next step ignores its action, starts it again and pays zero.
    """

    def __init__(
        self,
        num_envs: int = 1,
        game: str = "glt",
        *,
        opponent: Any = "heuristic",
        seat: int | None = None,
        on_illegal: str = "forfeit",
        render_mode: None = None,
        **game_options: Any,
    ) -> None:
        if render_mode is not None:
            raise ValueError(_ONLY_IN_SYNC.format("rendering"))
        TableEnv.__init__(self, Table(game, on_illegal=on_illegal, **game_options))
        self.num_envs = whole_number("num_envs", num_envs, 1, MAX_GAMES)
        self.metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP, "render_modes": []}
        self.single_observation_space = self._new_observation_space()
        self.single_action_space = self._new_action_space()
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._batch = BatchEnv(self._table, self.num_envs, autoreset=False, copy=False)
        self._seating = Seating(self._batch, seat, opponent)
        # The heuristic plays inside the engine, which spares writing observations for it.
        inside = [place for place, spec in self._seating.specs.items() if isinstance(spec, str) and spec == "heuristic"]
        self._heuristic_places = sum(1 << place for place in inside)
        self._other_places = [place for place in self._seating.specs if place not in inside]
        self._indices = np.arange(self.num_envs)
        self._seats = np.zeros(self.num_envs, np.int64)

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Observation, dict[str, Any]]:
        """Start new games. `seed` and `options` are those of `glt_env.batch_env`."""
        if isinstance(options, Mapping) and "reset_mask" in options:
            raise ValueError(_ONLY_IN_SYNC.format("reset_mask"))
        self._batch.reset(seed, options)
        games = self._batch._started()
        if seed is not None:
            super().reset(seed=checked_seed(games["seed"][0]))
            self._seating.reseed(self.np_random)
        self._seats = self._seating.learner_seats(games)
        self._let_opponents_play(np.zeros(self.num_envs))
        return self._observation(), self._infos()

    def step(self, actions: ArrayLike) -> tuple[Observation, Rewards, Flags, Flags, dict[str, Any]]:
        """Play a card in each game. A reward is all that the learner is paid until its next turn."""
        games = self._batch._started()
        finished = games["hands_left"] == 0
        if not (finished | (games["turn"] == self._seats)).all():
            raise RuntimeError(OPPONENT_FAILED)
        rewards = self._batch.step(actions).rewards[self._indices, self._seats].astype(np.float64)
        if finished.any():
            kernels.restart(games, self._batch._deals, finished)
            self._seats = self._seating.learner_seats(games)
        self._let_opponents_play(rewards)
        return self._observation(), rewards, games["hands_left"] == 0, np.zeros_like(finished), self._infos()

    def action_masks(self) -> Flags:
        """[games, cards]: the learner's legal cards."""
        return self._observation()["action_mask"].astype(np.bool_)

    def state(self) -> Bits:
        """[games, state features]: the whole positions, hidden cards included."""
        return self._batch.state()

    def _observation(self) -> Observation:
        observations, masks = observations_of(self._table, self._batch._started(), self._seats)
        return {"observation": observations, "action_mask": masks}

    def _infos(self) -> dict[str, Any]:
        totals = self._batch._started()["totals"][self._indices, self._seats]
        infos = {"score": totals / self._table.description.score_unit, "seat": self._seats.copy()}
        return infos | {f"_{key}": np.ones(self.num_envs, np.bool_) for key in infos}

    def _let_opponents_play(self, rewards: Rewards) -> None:
        """Play until each game is over or has the learner on turn, and add what the learner is paid to `rewards`."""
        games, deals, scratch = self._batch._started(), self._batch._deals, np.empty((2, self.num_players))
        while True:
            if self._heuristic_places:
                kernels.play_heuristic(games, deals, self._seats, self._heuristic_places, scratch, rewards)
            if not self._other_places:
                return
            places = np.where(games["hands_left"] > 0, (games["turn"] - self._seats) % self.num_players, 0)
            if not places.any():
                return
            cards = np.zeros(self.num_envs, np.int64)
            for place in self._other_places:
                if (waiting := np.flatnonzero(places == place)).size:
                    cards[waiting] = self._opponent_cards(place, waiting)
            rewards += self._batch.step(cards, active=places > 0).rewards[self._indices, self._seats]

    def _opponent_cards(self, place: int, waiting: NDArray[np.intp]) -> NDArray[np.int64]:
        games = self._batch._started().take(waiting)
        observations, masks = observations_of(self._table, games, games["turn"].astype(np.int64))
        chosen = self._seating.opponents[place].act_batch(observations, masks)
        cards = integer_array("an opponent's cards", chosen, len(games))
        legal = (games["legal"] >> cards) & 1  # NumPy shifts by any other number to zero
        if not legal.all():
            first = legal.argmin()
            where = f"In game {waiting[first]}, "
            raise self._seating.illegal_card(place, refusal(self._table, games[first], cards[first], where))
        return cards
