"""One seat of each of many games, as a Gymnasium vector environment on the batch engine."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from .._checks import MAX_BATCH_SIZE, is_list, whole_number
from ..agents.scripted import HeuristicAgent
from ..agents.stateful import Seats
from ..engine.arrays import Flags, Integers
from ..engine.bits import Bits
from ..envs.aec import Observation
from ..envs.base import TableEnv, simulator_of
from ..envs.fixed import fixed
from ..envs.illegal import refusal
from ..envs.simulator import Simulator
from ..envs.starts import unseeded_rows
from ..envs.step import Step
from ..games.table import Table
from ..games.views import Detail
from . import kernels
from .seating import (
    OPPONENT_FAILED,
    Lineup,
    NewStream,
    OneSeat,
    Opponents,
    checked_gymnasium_seed,
    game_seed,
    learner_seats,
)

Rewards = NDArray[np.float64]
Infos = dict[str, Any]
Seeds = int | Sequence[int | None] | NDArray[np.integer[Any]] | None
StartOptions = Mapping[str, Any] | None

_NO_TIME_LIMIT = 2**63 - 1
_ONLY_IN_SYNC = 'the native vector environment has no {}; pass vectorization_mode="sync" to make_vec'


class GymVectorEnv(OneSeat, VectorEnv[Observation, Any, Any]):
    """What `gymnasium.make_vec` makes. It takes the options of `GymEnv`, and plays as that many of them would.

    A finished game shows an empty mask. The next step ignores its action, starts it again and pays zero. Opponents
    that choose at random share one stream across the games, so their moves differ from those in single environments.
    "heuristic" is the fastest opponent, because it plays inside the engine.

    Args:
        num_envs: the number of games.
        max_episode_steps: truncate a game after this many of the learner's moves, as Gymnasium's `TimeLimit` does.
    """

    def __init__(
        self,
        num_envs: int = 1,
        game: str = "glt",
        *,
        opponent: Opponents = None,
        seat: int | None = None,
        on_illegal: str = "forfeit",
        render_mode: None = None,
        max_episode_steps: int | None = None,
        features: bool = True,
        **game_options: Any,
    ) -> None:
        self.render_mode = render_mode
        TableEnv.__init__(self, Table(game, on_illegal=on_illegal, **game_options), features)
        self._indices = np.arange(whole_number("num_envs", num_envs, 1, MAX_BATCH_SIZE))
        self.metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP, "render_modes": []}
        self.single_observation_space = self._observation_space()
        self.single_action_space = self._action_space()
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._time_limit = _checked_time_limit(max_episode_steps)
        self._seat_players(opponent, seat)
        self._opponents = VectorOpponents(self.num_envs)
        self._seats = np.zeros(self.num_envs, np.int64)
        self._episode_steps = np.zeros(self.num_envs, np.int64)

    def _summary(self) -> list[str]:
        return [f"num_envs={self.num_envs}", *super()._summary()]

    @fixed
    def num_envs(self) -> int:  # type: ignore[override]
        """The number of games."""
        return len(self._indices)

    @fixed
    def max_episode_steps(self) -> int | None:
        """The number of the learner's moves after which a game is truncated, if there is a limit."""
        return None if self._time_limit == _NO_TIME_LIMIT else self._time_limit

    @property
    def render_mode(self) -> str | None:
        """Always None."""
        return None

    @render_mode.setter
    def render_mode(self, value: str | None) -> None:
        if value is not None:
            raise ValueError(_ONLY_IN_SYNC.format("render_mode"))

    def reset(
        self, *, seed: Seeds = None, options: StartOptions | Sequence[StartOptions] = None
    ) -> tuple[Observation, Infos]:
        """Start new games. Game i gets `seed + i` or `seed[i]`. With None, it goes on to its next game.

        `options` are those of `glt_env.env`, or a list of them with an entry for each game.
        """
        stream, game_seeds = self._game_seeds(seed)
        games = self._simulator or Simulator(self._table, unseeded_rows(self._table, self.num_envs))
        games.reset(game_seeds, self._options_list(options))
        self._simulator = games
        if stream:
            self._begin(stream)
        self._take_seats(np.ones(self.num_envs, np.bool_))
        self._opponents.play(games, self._seats, np.zeros(self.num_envs))
        return self._observation(), self._infos()

    def step(self, actions: ArrayLike) -> tuple[Observation, Rewards, Flags, Flags, Infos]:
        """Play a card in each game. A reward is all that the learner is paid until its next turn."""
        games = simulator_of(self)
        terminated, truncated = self._endings()
        if not (terminated | (games.rows["turn"] == self._seats)).all():
            raise RuntimeError(OPPONENT_FAILED)
        restarting = terminated | truncated
        cards = games.numbers_of(actions)
        step = self._opponents.step(games, cards, ~restarting, forfeits=self.on_illegal == "forfeit")
        rewards = step.rewards[self._indices, self._seats].astype(np.float64)
        self._episode_steps += 1
        if restarting.any():
            games.restart(restarting)
            self._take_seats(restarting)
        self._opponents.play(games, self._seats, rewards)
        return self._observation(), rewards, *self._endings(), self._infos()

    def action_masks(self) -> Flags:
        """[games, actions]: the learner's legal actions."""
        _, masks = simulator_of(self).observe(self._seats, Detail.NONE)
        return masks.astype(np.bool_)

    def state(self) -> Bits:
        """[games, state features]: the whole positions, hidden cards included."""
        return simulator_of(self).states()

    def _game_seeds(self, seed: Seeds) -> tuple[NewStream | None, int | list[int | None] | None]:
        """The series that this reset begins, if any, and the engine's seed or seeds."""
        if is_list(seed):
            if len(seed) != self.num_envs:
                raise ValueError(f"there are {len(seed)} seeds for {self.num_envs} games; give one, or one for each")
            numbers = [None if entry is None else checked_gymnasium_seed(entry) for entry in seed]
            first = next((number for number in numbers if number is not None), None)
            if first is not None:
                game_seeds = [None if number is None else game_seed(number) for number in numbers]
                return self._new_stream(first), game_seeds
            seed = None
        stream = self._new_stream(seed)
        return stream, stream.game_seed if stream else None

    def _options_list(self, options: StartOptions | Sequence[StartOptions]) -> list[object]:
        if isinstance(options, Mapping) and "reset_mask" in options:
            raise ValueError(_ONLY_IN_SYNC.format("reset_mask"))
        if not is_list(options):
            return [options]
        if len(options) != self.num_envs:
            raise ValueError(f"options has {len(options)} entries for {self.num_envs} games; give one for each")
        return list(options)

    def _take_seats(self, starting: Flags) -> None:
        self._seats = learner_seats(simulator_of(self).rows, self._chosen_seat)
        self._opponents.take_seats(self._next_lineup, starting, self._seats)
        self._episode_steps[starting] = 0

    def _endings(self) -> tuple[Flags, Flags]:
        """Which games are terminated, and which are truncated."""
        return simulator_of(self).rows["hands_left"] == 0, self._episode_steps >= self._time_limit

    def _observation(self) -> Observation:
        observations, masks = simulator_of(self).observe(self._seats, self._detail)
        return {"observation": observations, "action_mask": masks}

    def _infos(self) -> Infos:
        totals = simulator_of(self).rows["totals"][self._indices, self._seats]
        infos = {"score": totals / self._table.description.score_unit, "seat": self._seats.copy()}
        return infos | {f"_{key}": np.ones(self.num_envs, np.bool_) for key in infos}


def _checked_time_limit(steps: int | None) -> int:
    if steps is None or steps == -1:  # `gymnasium.make` takes both to mean no limit
        return _NO_TIME_LIMIT
    return whole_number("max_episode_steps", steps, 1, _NO_TIME_LIMIT)


class VectorOpponents:
    """Games end at different times, so after a change of opponents each keeps its old ones until it restarts."""

    def __init__(self, num_games: int) -> None:
        self._games_of: dict[Lineup, Flags] = {}
        # The heuristic plays inside compiled code, which spares writing its observations. Bit k stands for place k.
        self._heuristic_places = np.zeros(num_games, np.int64)
        self._others: list[tuple[Lineup, int]] = []
        self._copies = Seats()

    def take_seats(self, next_lineup: Lineup, starting: Flags, learners: Integers) -> None:
        """Seat this lineup in the games that are starting."""
        next_lineup.begin(self._copies, np.flatnonzero(starting), learners[starting])
        games_of = {lineup: games & ~starting for lineup, games in self._games_of.items()}
        games_of[next_lineup] = games_of.get(next_lineup, starting) | starting
        self._games_of = {lineup: games for lineup, games in games_of.items() if games.any()}
        self._heuristic_places[:] = 0
        self._others = []
        for lineup, games in self._games_of.items():
            for place, agent in lineup.by_place.items():
                # An agent with a memory must hear of each hand's end, which compiled code would pass over.
                if type(agent) is HeuristicAgent and not lineup.remembers:
                    self._heuristic_places[games] |= 1 << place
                else:
                    self._others.append((lineup, place))

    def play(self, simulator: Simulator, seats: Integers, rewards: NDArray[np.float64]) -> None:
        """Play until each game is over or has the learner on turn, and add what the learner is paid to `rewards`."""
        rows, players = simulator.rows, simulator.table.num_players
        has_heuristic = self._heuristic_places.any()
        while True:
            if has_heuristic:
                scratch = np.empty((2, players))
                kernels.play_heuristic(rows, simulator.deals, seats, self._heuristic_places, scratch, rewards)
            if not self._others:
                return
            places = np.where(rows["hands_left"] > 0, (rows["turn"] - seats) % players, 0)
            if not places.any():
                return
            cards = np.zeros(len(rows), np.int64)
            for lineup, place in self._others:
                waiting = np.flatnonzero((places == place) & self._games_of[lineup])
                if waiting.size:
                    cards[waiting] = self._actions(lineup, place, simulator, waiting)
            rewards += self.step(simulator, cards, places > 0).rewards[np.arange(len(rows)), seats]

    def step(self, simulator: Simulator, actions: Integers, active: Flags, forfeits: bool = False) -> Step:
        """Make anyone's move in each active game."""
        if self._copies and (forfeits or _are_legal(simulator, actions)[active].all()):  # or else the step is refused
            self._copies.before_step(simulator, actions, active)
        return simulator.step(actions, active, forfeits=forfeits, detail=Detail.NONE, reuse=True)

    def _actions(self, lineup: Lineup, place: int, simulator: Simulator, waiting: NDArray[np.intp]) -> Integers:
        agent, games = lineup.by_place[place], simulator.take(waiting)
        turns = games.observe(detail=Detail.FULL if agent.needs_features else Detail.HISTORY)
        actions = self._copies.act(agent, waiting, games.rows["turn"], *turns)
        if not (legal := _are_legal(games, actions)).all():
            first = legal.argmin()
            where = f"In game {waiting[first]}, "
            raise lineup.illegal_action(place, refusal(games.table, games.rows[first], actions[first], where))
        return actions


def _are_legal(games: Simulator, actions: Integers) -> Flags:
    choices = actions - games.rows["first_action"]
    legal: Flags = (games.rows["legal"] >> choices) & 1 == 1  # NumPy shifts by any other number to zero
    return legal
