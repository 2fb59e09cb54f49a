"""Users' own agents: a function of the observation, an object with `act` or `act_batch`, or a factory of those."""

import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Any

from .._checks import integer_array
from ..engine.arrays import Integers
from ..engine.bits import Bits
from ..envs.aec import Env
from ..envs.base import EnvLike, table_of
from .base import BatchAgent, act_on_each, has_features, users_code
from .options import parameters_of
from .user_code import UserCode, name_of


def is_factory(candidate: object) -> bool:
    """A class is a factory. So is a function that takes nothing, or whose first parameter is `env` or `seed`."""
    if isinstance(getattr(candidate, "func", candidate), type):
        return True
    if not (inspect.isfunction(candidate) or inspect.ismethod(candidate) or isinstance(candidate, functools.partial)):
        return False
    return next(iter(parameters_of(candidate)), "env") in ("env", "seed")


def call_factory(factory: Callable[..., Any], env: EnvLike, seed: int | None, options: Mapping[str, object]) -> Any:
    """Call a user's factory with its options, and with `env` and `seed` if it asks for them."""
    name, signature = name_of(factory), inspect.signature(factory)
    # The factory gets an environment of its own, so that its agent cannot look into the game being played.
    offered = {"env": Env(table_of(env), features=has_features(env)), "seed": seed}
    arguments = {key: value for key, value in offered.items() if key in signature.parameters} | dict(options)
    try:
        signature.bind(**arguments)
    except TypeError as error:
        raise ValueError(f"cannot make the agent {name}: {error}") from None
    with UserCode(f"the agent {name}"):
        return factory(**arguments)


class CustomAgent(BatchAgent):
    """A user's function or object, with the whole interface of an agent."""

    _player: Any = None  # until the agent is made, so that making it leaves the user's own seeding alone
    _can_transfer = True

    def __init__(self, env: EnvLike, seed: int | None, player: Any, name: str) -> None:
        if not _can_play(player):
            raise ValueError(f"an agent is a name, a path, a function or an object with act(), not {player!r}")
        super().__init__(env, seed)
        self._player, self.name = player, name

    def reseed(self, seed: int | None) -> None:
        super().reseed(seed)
        if hasattr(self._player, "reseed"):
            with users_code(self):
                self._player.reseed(seed)

    def _choose_actions(self, observations: Bits, masks: Bits) -> Integers:
        if hasattr(self._player, "act_batch"):
            with users_code(self):
                batch = self._player.act_batch(observations.copy(), masks.copy())
            return self._checked_actions(
                integer_array(f"the result of {self.name}.act_batch", batch, len(masks)), masks
            )
        answers = act_on_each(self, getattr(self._player, "act", self._player), observations, masks)
        if _can_play(answers[0]):
            raise ValueError(
                f"{self.name} was called with an observation, and returned an agent instead of a card. "
                "To use it as a factory of agents, name its first parameter env."
            )
        return self._checked_actions(answers, masks)


def _can_play(player: object) -> bool:
    return callable(player) or hasattr(player, "act") or hasattr(player, "act_batch")
