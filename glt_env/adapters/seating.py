"""What the Gymnasium environments share: one learner, an opponent in every other seat, and their seeds."""

from collections.abc import Sequence
from typing import Any, NamedTuple, cast

import gymnasium
import numpy as np

from .._checks import as_integer, checked_seed, is_list, whole_number
from ..agents.base import plays_as_built, users_code
from ..agents.factory import AgentLike, make_agent
from ..agents.scripted import scripted_agents
from ..agents.stateful import Seats, StatefulAgent
from ..engine.arrays import Integers
from ..engine.row import Rows
from ..envs.aec import Observation
from ..envs.base import TableEnv, table_of
from ..envs.fixed import fixed
from ..envs.illegal import IllegalActionError
from ..games.table import MAX_HANDS
from . import kernels

Opponents = AgentLike | Sequence[AgentLike] | None

# An episode's lower streams shuffle its hands.
_SEAT_STREAM = MAX_HANDS
# Gymnasium's `np_random_seed` once a generator has been assigned to `np_random`.
_UNKNOWN_SEED = -1
_GOLDEN_RATIO = 0x9E3779B97F4A7C15
OPPONENT_FAILED = "an opponent failed in the middle of its turn, so this game cannot go on; call reset()"


class NewStream(NamedTuple):
    """A new series of games, which later resets without a seed continue."""

    game_seed: int
    gymnasium_seed: int | None
    """What `np_random` restarts from. None leaves it alone."""
    chosen_by_user: bool


class Lineup:
    """The learner's opponents. A place counts seats clockwise from the learner's, so place 1 is on its left."""

    def __init__(self, env: TableEnv, opponent: Opponents) -> None:
        others = env.num_players - 1
        opponent = scripted_agents(table_of(env))[-1] if opponent is None else opponent
        specs: list[Any] = list(opponent) if is_list(opponent) else [opponent] * others
        if len(specs) != others:
            raise ValueError(
                f"opponent lists {len(specs)} agents, but a table of {env.num_players} has {others} other seats; "
                "give one agent for all of them, or one for each, clockwise from the learner's left"
            )
        self.given = opponent
        # A spec that fills several places is loaded once.
        distinct = {id(spec): spec for spec in specs}
        # With a seed, a ready-made agent is copied, so that `reseed` leaves the user's own alone.
        agents = {key: make_agent(spec, env, checked_seed(None)) for key, spec in distinct.items()}
        self._agents = list(agents.values())
        self.by_place = {place: agents[id(spec)] for place, spec in enumerate(specs, start=1)}
        self.remembers = any(isinstance(agent, StatefulAgent) for agent in self._agents)

    def __str__(self) -> str:
        return "against " + " and ".join(agent.name for agent in self._agents)

    def reseed(self, generator: np.random.Generator) -> None:
        for agent in self._agents:
            with users_code(agent):
                agent.reseed(int(generator.integers(2**63)))

    def begin(self, copies: Seats, games: Integers, learners: Integers) -> None:
        """Seat a fresh copy of each agent that has a memory, in these games with their learners in these seats."""
        if copies or self.remembers:
            copies.leave(games)
            for place, agent in self.by_place.items():
                copies.begin(agent, games, (learners + place) % (len(self.by_place) + 1))

    def action(self, place: int, observation: Observation, copies: Seats, seat: int) -> int:
        """What the opponent in this place chooses, in a single game."""
        agent = self.by_place[place]
        observations, masks = observation["observation"][np.newaxis], observation["action_mask"][np.newaxis]
        if plays_as_built(agent):  # it need not check the arrays that we write ourselves
            return int(agent._act_on_turns(agent._in_own_layout(observations), masks)[0])
        if isinstance(agent, StatefulAgent):
            return int(copies.act(agent, [0], [seat], observations, masks)[0])
        with users_code(agent):
            return agent.act(observation)

    def illegal_action(self, place: int, refusal: IllegalActionError) -> IllegalActionError:
        """An opponent never forfeits, because its mistakes would reach the learner as rewards."""
        return IllegalActionError(f"The opponent {self.by_place[place].name!r} chose an illegal action. {refusal}")


class OneSeat(TableEnv):
    """The learner's seat, its opponents, and how Gymnasium's `seed` and `np_random` decide the games' seeds."""

    _generator: np.random.Generator | None = None  # the `np_random` that the current series began with
    _chosen_by_user = _needs_entropy = False

    def _seat_players(self, opponent: Opponents, seat: int | None) -> None:
        self._chosen_seat = None if seat is None else whole_number("seat", seat, 0, self.num_players - 1)
        self._next_lineup = Lineup(self, opponent)

    def _summary(self) -> list[str]:
        return [*super()._summary(), str(self._next_lineup)]

    @fixed
    def seat(self) -> int | None:
        """The learner's seat, or None if it is drawn for each episode. Each `info` has the current one."""
        return self._chosen_seat

    @property
    def opponent(self) -> Opponents:
        """The opponent or opponents for new episodes, as they were given. `set_opponent` changes them."""
        return self._next_lineup.given

    @opponent.setter
    def opponent(self, value: Opponents) -> None:
        raise AttributeError("opponent cannot be assigned. To change it between episodes, call set_opponent(opponent).")

    def set_opponent(self, opponent: Opponents) -> None:
        """Play against this opponent, or list of opponents, in every episode that starts from now on."""
        self._next_lineup = Lineup(self, opponent)
        self._next_lineup.reseed(self._as_gymnasium.np_random)

    @property
    def _as_gymnasium(self) -> gymnasium.Env[object, object]:
        return cast("gymnasium.Env[object, object]", self)

    def __setstate__(self, state: dict[str, object]) -> None:
        # Vectorisers make their copies by pickle. Unless someone chose a seed, the copies should not all play alike.
        super().__setstate__(state)
        self._needs_entropy = not self._chosen_by_user

    def _new_stream(self, seed: object) -> NewStream | None:
        """What a reset with this seed starts, or None if it continues the current series."""
        env = self._as_gymnasium
        if seed is not None:
            number = checked_gymnasium_seed(seed)
            return NewStream(game_seed(number), number, chosen_by_user=True)
        is_new_generator = env.np_random is not self._generator
        if is_new_generator and env.np_random_seed == _UNKNOWN_SEED:
            return NewStream(int(env.np_random.integers(2**64, dtype=np.uint64)), None, chosen_by_user=True)
        if self._needs_entropy or is_new_generator:
            entropy = np.random.SeedSequence().entropy if self._needs_entropy else env.np_random_seed
            number = checked_gymnasium_seed(entropy)
            return NewStream(game_seed(number), number, chosen_by_user=False)
        return None

    def _begin(self, stream: NewStream) -> None:
        env = self._as_gymnasium
        gymnasium.Env.reset(env, seed=stream.gymnasium_seed)  # a vector's does the same
        self._generator, self._chosen_by_user, self._needs_entropy = env.np_random, stream.chosen_by_user, False
        self._next_lineup.reseed(env.np_random)


def learner_seats(games: Rows, seat: int | None) -> Integers:
    """A drawn seat follows from the game's seed and episode, so single and vector environments agree on it."""
    if seat is not None:
        return np.full(len(games), seat, np.int64)
    seats = np.empty(len(games), np.int64)
    kernels.draw_seats(games, _SEAT_STREAM, seats)
    return seats


def checked_gymnasium_seed(seed: object) -> int:
    number = as_integer(seed)
    if number is None or number < 0:
        raise ValueError(f"seed must be a whole number, 0 or more, not {seed!r}")
    return number


def game_seed(seed: int) -> int:
    """Gymnasium's own seeds have 128 bits, and ours have 64. Smaller seeds are unchanged, and neighbours stay so."""
    return (seed + (seed >> 64) * _GOLDEN_RATIO) % 2**64
