"""What every agent is, and how the package asks one for its moves."""

import copy
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._checks import as_integer, checked_seed, flag_array, integer_array, plain_array
from .._jobs import thread_count
from ..engine.arrays import Integers
from ..engine.bits import Bits
from ..engine.row import Rows
from ..envs.base import EnvLike, table_of
from ..envs.illegal import IllegalActionError
from ..games.table import Table
from ..games.views import Detail
from ..networks.file import TRY_A_TRANSFER
from ..networks.shipped import layout_digest
from . import kernels
from .user_code import UserCode

Probabilities = NDArray[np.float32]
Observation = Mapping[str, ArrayLike]
OTHER_LAYOUT = "The two have different observation layouts, so it cannot be transferred."


class Agent:
    """A player. It chooses from observations alone and remembers no game, so it can serve any seats and games.

    To write your own, subclass it and override `act`, or `act_batch` for speed. Either one is enough, since each calls
    the other by default. Matches call `act_batch`.

    Args:
        env: any of our environments. It is used only for its game options.
        seed: for the agent's own random choices.
    """

    name: str
    """What results and error messages call it."""
    thread_safe: bool = False
    """Whether shallow copies of the agent may play at the same time. Matches use several threads only if so."""
    needs_features: bool = True
    """Whether it reads the observation's derived fields. Your own agent does if its `env` has them."""
    sha256: str | None = None
    """The checksum of the policy file that it plays or searches with, if there is one."""
    policy_name: str | None = None
    """The name of the policy that it searches with, if there is one."""
    policy_steps: int | None = None
    """How long the policy file that it plays or searches with was trained, if there is one."""
    abandoned: threading.Event | None = None
    """For a copy that plays in another thread: once this is set, a search in progress raises InterruptedError."""
    _least_detail = Detail.HISTORY
    _repeatable = False
    """Whether its probabilities are known to follow from the observation alone."""
    _can_transfer = False
    """Whether it can play under any rules that have the same layout."""

    def __init__(self, env: EnvLike, seed: int | None = None) -> None:
        if type(self).act is Agent.act and type(self).act_batch is Agent.act_batch:
            raise TypeError(f"{type(self).__name__} must define act(observation) or act_batch(observations, masks)")
        Agent._sit_at(self, table_of(env))
        self.name = type(self).__name__
        if self.needs_features and not has_features(env):
            self.needs_features = False
        self.reseed(seed)

    def reseed(self, seed: int | None) -> None:
        """Restart the agent's own random stream, which has nothing to do with any deal."""
        self.random_stream = np.random.default_rng(checked_seed(seed))

    def act(self, observation: Observation) -> int:
        """The action to take, which is a card's id or a bid's, for an observation as the AEC environment gives it."""
        return int(ask_for_actions(self, *self._checked_turns(*_as_batch(observation)))[0])

    def act_batch(self, observations: ArrayLike, masks: ArrayLike) -> Integers:
        """An action for each row of `observations` [games, features] and `masks` [games, actions].

        A finished game gets action 0, which the environments ignore. Any other row needs a legal action. The arrays may
        have any numeric type. The built-in agents also take observations from an environment with `features=False`.
        """
        arrays, flags = self._checked_arrays(observations, masks)
        if len(flags) and kernels.first_empty_mask(flags.reshape(-1), flags.shape[1]) < 0:
            return self._act_on_turns(arrays, flags)
        unfinished = arrays[:, self.game_table.observation.fields["hands_left"].slice].any(axis=1, keepdims=True)
        _require_turns(flags | ~unfinished)
        actions, playing = np.zeros(len(flags), np.int64), flags.any(axis=1)
        if playing.any():
            actions[playing] = self._act_on_turns(arrays[playing], flags[playing])
        return actions

    def action_probabilities(self, observations: ArrayLike, masks: ArrayLike) -> Probabilities:
        """[games, actions]: the chance that the agent takes each action.

        This is uniform for `random`, and the policy's probabilities for a policy that samples. For any other agent it
        is 1 for the action that `act_batch` returns, so for randomised search it shows a single draw.
        """
        arrays, flags = self._checked_turns(observations, masks)
        actions = self._checked_actions(ask_for_actions(self, arrays, flags), flags, may_forfeit=False)
        return np.eye(flags.shape[1], dtype=np.float32)[actions]

    def __repr__(self) -> str:
        return f"<{self.name} for {self.game_table}>" if hasattr(self, "game_table") else super().__repr__()

    # The rest is for the package. A turn is a checked observation whose mask has a legal action.

    @property
    def _detail(self) -> Detail:
        """How much of an observation it reads."""
        return Detail.FULL if self.needs_features else self._least_detail

    def _sit_at(self, table: Table) -> None:
        """A table that is unpickled takes its game's rules as they are by then, so the agent keeps its own note."""
        self.game_table: Table = table
        self._made_under, self._layout_digest = (table.version, table.rules_digest), layout_digest(table)

    def _moved_to(self, table: Table, seed: int | None) -> Self:
        """A copy at a table with other rules."""
        if self._layout_digest != layout_digest(table):
            own = self.game_table
            origin = f"under other rules of {own}" if own.identity == table.identity else f"for {own}, not for {table}"
            raise ValueError(f"{self.name} was made {origin}. {OTHER_LAYOUT}")
        twin = self._with_seed(seed)
        twin._sit_at(table)
        return twin

    def _refusal_of_new_rules(self) -> ValueError:
        advice = TRY_A_TRANSFER if self._can_transfer else " Make it again."
        return ValueError(
            f"{self.name} was made before {self.game_table.game} was registered with other rules.{advice}"
        )

    def _act_on_turns(self, observations: Bits, masks: Bits) -> Integers:
        return self._checked_actions(act_on_each(self, self.act, observations, masks), masks)

    def _as_strategy(self, observations: Bits, masks: Bits) -> Probabilities:
        """The agent as `worlds` and `solvers` take it."""
        self._stop_if_abandoned()
        with users_code(self):
            return self.action_probabilities(observations, masks)

    def _checked_arrays(self, observations: ArrayLike, masks: ArrayLike) -> tuple[Bits, Bits]:
        """Users' arrays, in the one type and layout that the kernels are compiled for."""
        if self._made_under != (self.game_table.version, self.game_table.rules_digest):
            raise self._refusal_of_new_rules()
        arrays = self._in_own_layout(self.game_table.checked_observations(observations, self._detail))
        flags = flag_array("masks", masks, self.game_table.setup.actions)
        if len(arrays) != len(flags):
            raise ValueError(f"there are {len(arrays)} observations but {len(flags)} masks; give one mask for each")
        return arrays, flags

    def _checked_turns(self, observations: ArrayLike, masks: ArrayLike) -> tuple[Bits, Bits]:
        arrays, flags = self._checked_arrays(observations, masks)
        _require_turns(flags)
        return arrays, flags

    def _in_own_layout(self, observations: Bits) -> Bits:
        """Checked observations, with their derived features if it reads those, and without them if not."""
        table, detail = self.game_table, self._detail
        if detail == Detail.NONE or observations.shape[1] == table.width(detail):
            return observations
        return table.complete(observations) if detail == Detail.FULL else observations[:, : table.history.size].copy()

    def _checked_actions(self, answers: Sequence[object] | Integers, masks: Bits, may_forfeit: bool = True) -> Integers:
        """What a user's code chose. Under `on_illegal="forfeit"` any action id passes, for the game to deal with."""
        actions = answers
        if not isinstance(actions, np.ndarray):
            actions = np.array([n if n in range(masks.shape[1]) else -1 for n in map(as_integer, answers)], np.int64)
        row = kernels.first_refused(actions, masks, may_forfeit and self.game_table.on_illegal == "forfeit")
        if row >= 0:
            number, legal = as_integer(answers[row]), ", ".join(map(str, np.flatnonzero(masks[row])))
            shown = answers[row] if number is None else number
            kind = "actions" if self.game_table.setup.num_bids else "card ids"
            raise IllegalActionError(f"The agent {self.name} chose {shown!r}, but the legal {kind} are {legal}.")
        return actions

    def _with_seed(self, seed: int | None, abandoned: threading.Event | None = None) -> Self:
        """A shallow copy with a random stream of its own."""
        twin = copy.copy(self)
        twin.abandoned = abandoned or self.abandoned
        with users_code(self):
            twin.reseed(seed)
        return twin

    def _kernel_key(self) -> np.uint64:
        """A fresh key for compiled code's random streams."""
        return np.uint64(self.random_stream.bit_generator.random_raw())

    def _stop_if_abandoned(self, work_done: int = 0) -> None:
        """Called between slices of a search. Ctrl-C reaches only the main thread, so other threads must ask."""
        if self.abandoned is not None and self.abandoned.is_set():
            raise InterruptedError("the search was abandoned")


class BatchAgent(Agent, ABC):
    """One of our own agents, which choose for a whole batch at once in `_choose_actions`.

    That would pass over a subclass's `act`. So where only `act` is overridden, a batch is played through it instead.
    """

    @abstractmethod
    def _choose_actions(self, observations: Bits, masks: Bits) -> Integers:
        """An action for each of one or more turns."""

    def act(self, observation: Observation) -> int:
        if type(self).act_batch is not Agent.act_batch:
            return super().act(observation)
        return int(self._choose_actions(*self._checked_turns(*_as_batch(observation)))[0])

    def _act_on_turns(self, observations: Bits, masks: Bits) -> Integers:
        if type(self).act is BatchAgent.act or type(self).act_batch is not Agent.act_batch:
            return self._choose_actions(observations, masks)
        return super()._act_on_turns(observations, masks)


def plays_as_built(agent: Agent) -> bool:
    """Whether all its moves come straight from `_choose_actions`."""
    return type(agent).act is BatchAgent.act and type(agent).act_batch is Agent.act_batch


def users_code(agent: Agent) -> UserCode:
    return UserCode(f"the agent {agent.name}")


def ask_for_actions(agent: Agent, observations: Bits, masks: Bits) -> Integers:
    """An agent's `act_batch` for some turns. It may be a user's, so its errors are named and its answers checked."""
    with users_code(agent):
        answers = agent.act_batch(observations, masks)
    return agent._checked_actions(integer_array(f"the result of {agent.name}.act_batch", answers, len(masks)), masks)


def act_on_each(agent: Agent, act: Callable[[Any], object], observations: Bits, masks: Bits) -> list[object]:
    """Call a user's function on each turn. It gets copies, so that it cannot disturb the game."""
    turns = zip(observations, masks, strict=True)
    with users_code(agent):
        return [act({"observation": array.copy(), "action_mask": mask.copy()}) for array, mask in turns]


def threads_for(agents: Iterable[Agent], wanted: int | None) -> int:
    threads = thread_count(wanted)
    return threads if all(agent.thread_safe for agent in agents) else 1


def has_features(env: EnvLike) -> bool:
    return bool(getattr(getattr(env, "unwrapped", env), "features", True))


def checked_positions(table: Table, observations: Bits, masks: Bits) -> Rows:
    """The public position of each observation, with the player on turn as player 0."""
    positions = table.rebuild(observations[:, : table.history.size])
    if (masks != table.legal_masks(positions)).any():
        raise ValueError("a mask does not belong to its observation. Pass both from the same step.")
    return positions


def _as_batch(observation: Observation) -> tuple[ArrayLike, ArrayLike]:
    try:
        array, mask = observation["observation"], observation["action_mask"]
    except (KeyError, IndexError, TypeError):
        raise ValueError('an observation is a dict with the keys "observation" and "action_mask"') from None
    return plain_array("observation", array)[None], plain_array("action_mask", mask)[None]


def _require_turns(masks: Bits) -> None:
    row = kernels.first_empty_mask(masks.reshape(-1), masks.shape[1])
    if row >= 0:
        raise ValueError(f"mask {row} has no legal card: that player is not on turn, or the game is over")
