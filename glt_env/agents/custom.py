"""Users' own agents: a function of the observation, an object with `act` or `act_batch`, or a factory of those."""

import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ..engine.bits import Bits
from ..envs.aec import Env
from ..envs.base import EnvLike, table_of
from .base import Actions, Agent, act_on_each, batch_answers, has_features
from .options import parameters_of
from .user_code import UserCode


def is_factory(candidate: object) -> bool:
    """A class is a factory. So is a function that takes nothing, or whose first parameter is `env` or `seed`."""
    if isinstance(candidate, type):
        return True
    if not (inspect.isfunction(candidate) or inspect.ismethod(candidate) or isinstance(candidate, functools.partial)):
        return False
    if isinstance(getattr(candidate, "func", None), type):
        return True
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


def name_of(player: object) -> str:
    return str(getattr(getattr(player, "func", player), "__name__", type(player).__name__))


class CustomAgent(Agent):
    """A user's function or object, with the whole interface of an agent."""

    _runs_users_code = True

    def __init__(self, env: EnvLike, seed: int | None, player: Any) -> None:
        if not (callable(player) or hasattr(player, "act") or hasattr(player, "act_batch")):
            raise ValueError(f"an agent is a name, a path, a function or an object with act(), not {player!r}")
        self._player: Any = None  # making an agent leaves the user's own seeding alone
        super().__init__(env, seed)
        self._player, self.name = player, name_of(player)

    def reseed(self, seed: int | None) -> None:
        super().reseed(seed)
        if hasattr(self._player, "reseed"):
            with UserCode(f"the agent {self.name}"):
                self._player.reseed(seed)

    def choose_cards(self, observations: Bits, masks: Bits) -> Actions:
        answers: Sequence[object]
        if hasattr(self._player, "act_batch"):
            with UserCode(f"the agent {self.name}"):
                result = self._player.act_batch(observations.copy(), masks.copy())
            answers = batch_answers(self.name, result, len(masks))
        else:
            answers = act_on_each(getattr(self._player, "act", self._player), observations, masks, self.name)
        if callable(answers[0]) or hasattr(answers[0], "act") or hasattr(answers[0], "act_batch"):
            raise ValueError(
                f"{self.name} was called with an observation, and returned an agent instead of a card. "
                "To use it as a factory of agents, name its first parameter env."
            )
        return self.checked_cards(answers, masks)
