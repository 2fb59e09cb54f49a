"""Users' own agents: a function, an object with `act`, or a class of such objects."""

import inspect
from importlib import import_module
from typing import Any

import numpy as np

from .._checks import as_integer, integer_array
from ..envs.aec import Env
from ..envs.base import table_of
from ..envs.illegal import IllegalActionError
from ..games.core.bits import Bits
from .base import Actions, Agent, require_legal_cards


def custom_agent(player: Any, env: Any, seed: int | None, options: dict[str, Any]) -> Agent:
    name = getattr(player, "__name__", type(player).__name__)
    if isinstance(player, type):
        # The class gets an environment of its own, so that it cannot look into the game being played.
        offered, signature = {"env": Env(table_of(env)), "seed": seed}, inspect.signature(player)
        arguments = {key: value for key, value in offered.items() if key in signature.parameters} | options
        try:
            signature.bind(**arguments)
        except TypeError as error:
            raise ValueError(f"cannot make a {name}: {error}") from None
        player = player(**arguments)
    elif options:
        raise ValueError(f"{name} is no class, so it takes no options, but got {', '.join(options)}")
    if isinstance(player, Agent):
        return player
    if not (callable(player) or hasattr(player, "act") or hasattr(player, "act_batch")):
        raise ValueError(f"an agent is a name, a path, a function or an object with act(), not {player!r}")
    return _Wrapped(env, seed, player, name)


class _Wrapped(Agent):
    def __init__(self, env: Any, seed: int | None, player: Any, name: str) -> None:
        self._player: Any = None  # making an agent leaves the user's own seeding alone
        super().__init__(env, seed)
        self._player, self.name = player, name

    def reseed(self, seed: int | None) -> None:
        super().reseed(seed)
        if hasattr(self._player, "reseed"):
            self._player.reseed(seed)

    def _choose(self, observations: Bits, masks: Bits) -> Actions:
        require_legal_cards(masks)
        if hasattr(self._player, "act_batch"):
            answers = self._player.act_batch(observations.copy(), masks.copy())
            cards = integer_array(f"the result of {self.name}.act_batch", answers, len(masks)).tolist()
        else:
            act = getattr(self._player, "act", self._player)
            pairs = zip(observations, masks, strict=True)
            cards = [act({"observation": array.copy(), "action_mask": mask.copy()}) for array, mask in pairs]
        return np.array([self._legal(card, mask) for card, mask in zip(cards, masks, strict=True)], np.int64)

    def _legal(self, answer: Any, mask: Bits) -> int:
        card = as_integer(answer)
        if card is None or not 0 <= card < len(mask) or not mask[card]:
            legal = ", ".join(map(str, np.flatnonzero(mask)))
            raise IllegalActionError(f"The agent {self.name} chose {answer!r}, but the legal card ids are {legal}.")
        return card


def imported(spec: str) -> Any:
    """What `py:module:name` names."""
    parts = spec.split(":")
    if len(parts) != 3 or not all(word.isidentifier() for part in parts for word in part.split(".")):
        raise ValueError(f"your own agent is named as py:module:name, such as py:my_bots:greedy, not {spec!r}")
    try:
        found = import_module(parts[1])
        for name in parts[2].split("."):
            found = getattr(found, name)
    except (ImportError, AttributeError) as error:
        raise ValueError(f"cannot load {spec}: {error}") from error
    return found
