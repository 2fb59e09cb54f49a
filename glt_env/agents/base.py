"""What every agent is.

Users override `act` or `act_batch`. The built-in agents override `choose_cards`, which is given checked arrays. That
method, and those after it in `Agent`, are the package's internal interface.
"""

import copy
import functools
import inspect
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._checks import as_integer, checked_seed, flag_array, integer_array, plain_array
from ..engine.bits import Bits
from ..engine.row import Rows
from ..envs.base import EnvLike, table_of
from ..envs.illegal import IllegalActionError
from ..games.table import Table
from ..games.views import Detail
from . import kernels
from .user_code import UserCode, is_users

Actions = NDArray[np.int64]
Probabilities = NDArray[np.float32]
Observation = Mapping[str, ArrayLike]

_USERS_METHODS = ("act", "act_batch", "action_probabilities", "probabilities", "logits", "reseed")


class Agent:
    """A player. It chooses from observations alone and remembers no game, so it can serve any seats and games.

    To write your own, subclass it and override `act`, or `act_batch` for speed. Either one is enough, and
    matches call `act_batch` if you override both.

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
    _runs_users_code = False
    _least_detail = Detail.HISTORY

    def __init__(self, env: EnvLike, seed: int | None = None) -> None:
        if not any(self.has_own(method) for method in ("act", "act_batch", "choose_cards")):
            raise TypeError(f"{type(self).__name__} must define act(observation) or act_batch(observations, masks)")
        self.game_table: Table = table_of(env)
        self.name = type(self).__name__
        if self._runs_users_code and not has_features(env):
            self.needs_features = False
        self.reseed(seed)

    def __init_subclass__(cls, **options: object) -> None:
        super().__init_subclass__(**options)
        if is_users(cls):
            cls._runs_users_code = True
        for name in _USERS_METHODS:
            method = next((vars(base)[name] for base in cls.__mro__ if name in vars(base)), None)
            if inspect.isfunction(method) and is_users(method) and not hasattr(method, "is_guarded"):
                setattr(cls, name, _guarded(method, name))

    def reseed(self, seed: int | None) -> None:
        """Restart the agent's own random stream, which has nothing to do with any deal."""
        self.random_stream = np.random.default_rng(checked_seed(seed))

    def act(self, observation: Observation) -> int:
        """The id of the card to play, for an observation as the AEC environment gives it."""
        try:
            array, mask = observation["observation"], observation["action_mask"]
        except (KeyError, IndexError, TypeError):
            raise ValueError('an observation is a dict with the keys "observation" and "action_mask"') from None
        one_row = plain_array("observation", array)[None], plain_array("action_mask", mask)[None]
        observations, masks = self.checked_arrays(*one_row)
        require_legal_cards(masks)
        choose = self.act_batch if self.has_own("act_batch") else self.choose_cards
        return int(choose(observations, masks)[0])

    def act_batch(self, observations: ArrayLike, masks: ArrayLike) -> Actions:
        """A card id for each row of `observations` [games, features] and `masks` [games, cards].

        A finished game gets card 0, which the environments ignore. Any other row needs a legal card.
        """
        arrays, flags = self.checked_arrays(observations, masks)
        if len(flags) and _all_have_cards(flags):
            return self._cards(arrays, flags)
        playing = flags.any(axis=1)
        game_over = ~arrays[:, self.game_table.observation.fields["hands_left"].slice].any(axis=1)
        _require_all(playing | game_over)
        actions = np.zeros(len(flags), np.int64)
        if playing.any():
            actions[playing] = self._cards(arrays[playing], flags[playing])
        return actions

    def action_probabilities(self, observations: ArrayLike, masks: ArrayLike) -> Probabilities:
        """[games, cards]: the chance that the agent plays each card.

        This is uniform for `random`, and the policy's probabilities for a policy that samples. For any other agent it
        is 1 for the card that `act_batch` returns, so for randomised search it shows a single draw.
        """
        arrays, flags = self.checked_arrays(observations, masks)
        require_legal_cards(flags)
        cards, rows = self.act_batch(arrays, flags), np.arange(len(flags))
        if not flags[rows, cards].all():  # under on_illegal="forfeit", act_batch lets an illegal card through
            row = flags[rows, cards].argmin()
            raise self._illegal(int(cards[row]), flags[row])
        probabilities = np.zeros(flags.shape, np.float32)
        probabilities[rows, cards] = 1
        return probabilities

    def __repr__(self) -> str:
        if not hasattr(self, "game_table"):
            return super().__repr__()
        return f"<{self.name} for {self.game_table}>"

    # The package's internal interface.

    @property
    def observation_detail(self) -> Detail:
        """How much of an observation it reads. An `act` that a user assigned to it may read anything."""
        return Detail.FULL if self.needs_features or "act" in vars(self) else self._least_detail

    def choose_cards(self, observations: Bits, masks: Bits) -> Actions:
        """A card for each row. There is at least one row, and each has a legal card."""
        raise NotImplementedError(f"{self.name} calls Agent's own act or act_batch, which has no way to choose")

    def checked_arrays(self, observations: ArrayLike, masks: ArrayLike) -> tuple[Bits, Bits]:
        """Users' arrays, in the one type and layout that the kernels are compiled for."""
        arrays = self.as_it_reads(self.game_table.checked_observations(observations, self.observation_detail))
        flags = flag_array("masks", masks, self.game_table.setup.cards)
        if len(arrays) != len(flags):
            raise ValueError(f"there are {len(arrays)} observations but {len(flags)} masks; give one mask for each")
        return arrays, flags

    def as_it_reads(self, observations: Bits) -> Bits:
        """Checked observations, with their derived features added if it needs them. Users' code gets one layout."""
        table = self.game_table
        if self.observation_detail == Detail.FULL:
            return observations if observations.shape[1] == table.observation.size else table.complete(observations)
        return np.ascontiguousarray(observations[:, : table.history.size]) if self._runs_users_code else observations

    def checked_cards(self, answers: Sequence[object], masks: Bits) -> Actions:
        """What a user's code chose. Under `on_illegal="forfeit"` any card id passes, for the game to deal with."""
        may_forfeit = self.game_table.on_illegal == "forfeit"
        actions = np.zeros(len(masks), np.int64)
        for row in np.flatnonzero(masks.any(axis=1)).tolist():
            card = as_integer(answers[row])
            if card is None or not 0 <= card < masks.shape[1] or not (masks[row, card] or may_forfeit):
                raise self._illegal(answers[row], masks[row])
            actions[row] = card
        return actions

    def with_seed(self, seed: int | None) -> Self:
        """A shallow copy with a random stream of its own."""
        twin = copy.copy(self)
        twin.reseed(seed)
        return twin

    def kernel_key(self) -> np.uint64:
        """A fresh key for compiled code's random streams."""
        return np.uint64(self.random_stream.bit_generator.random_raw())

    def has_own(self, method: str, base: type | None = None) -> bool:
        """Whether a subclass, or an assignment to this agent, has replaced a method of `base`, by default `Agent`."""
        return getattr(getattr(self, method), "__func__", None) is not getattr(base or Agent, method)

    def _cards(self, observations: Bits, masks: Bits) -> Actions:
        # An `act_batch` that extends a built-in one comes here through `super()`, and asks for the built-in choice.
        extends_built_in = self.has_own("act") and self.has_own("act_batch") and self.has_own("choose_cards")
        if self.has_own("act") and not extends_built_in:
            return self.checked_cards(act_on_each(self.act, observations, masks, self.name), masks)
        return self.choose_cards(observations, masks)

    def _illegal(self, answer: object, mask: Bits) -> IllegalActionError:
        legal = ", ".join(map(str, np.flatnonzero(mask)))
        card = as_integer(answer)
        shown = answer if card is None else card
        return IllegalActionError(f"The agent {self.name} chose {shown!r}, but the legal card ids are {legal}.")


def require_legal_cards(masks: Bits) -> None:
    if not _all_have_cards(masks):
        _require_all(masks.any(axis=1))


def has_features(env: EnvLike) -> bool:
    return bool(getattr(getattr(env, "unwrapped", env), "features", True))


def checked_positions(table: Table, observations: Bits, masks: Bits) -> Rows:
    """The public position of each observation, with the player on turn as player 0."""
    positions = table.rebuild(observations[:, : table.history.size])
    legal = (positions["legal"][:, None] >> np.arange(masks.shape[1])) & 1
    if (masks != legal).any():
        raise ValueError("a mask does not belong to its observation. Pass both from the same step.")
    return positions


def act_on_each(act: Callable[[Any], object], observations: Bits, masks: Bits, name: str) -> list[object]:
    """Call a user's function on each row. It gets copies, so that it cannot disturb the game."""
    rows = zip(observations, masks, strict=True)
    with UserCode(f"the agent {name}"):
        return [act({"observation": array.copy(), "action_mask": mask.copy()}) for array, mask in rows]


def batch_answers(name: str, answers: object, rows: int) -> list[int]:
    cards: list[int] = integer_array(f"the result of {name}.act_batch", answers, rows).tolist()
    return cards


def _all_have_cards(masks: Bits) -> bool:
    return kernels.first_empty_mask(masks.reshape(-1), masks.shape[1]) < 0


def _require_all(has_cards: NDArray[np.bool_] | np.bool_) -> None:
    if not has_cards.all():
        row = has_cards.argmin()
        raise ValueError(f"mask {row} has no legal card: that player is not on turn, or the game is over")


def _guarded(method: Any, name: str) -> Callable[..., object]:
    """A user's override, wrapped so that its errors name the agent and its batches of cards are checked."""

    @functools.wraps(method)
    def guarded(self: Agent, *arguments: Any, **options: object) -> object:
        agent_name = getattr(self, "name", type(self).__name__)
        with UserCode(f"the agent {agent_name}"):
            result = method(self, *arguments, **options)
        if name == "act_batch" and len(arguments) == 2 and getattr(type(self), name) is guarded:
            masks = np.asarray(arguments[1])
            return self.checked_cards(batch_answers(agent_name, result, len(masks)), masks)
        return result

    vars(guarded)["is_guarded"] = True
    return guarded
