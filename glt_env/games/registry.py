"""The games, by name: ours, and those that users register."""

import inspect
import secrets
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial
from importlib import import_module
from typing import Literal, TypeAlias, TypeVar, get_args, get_origin

import cloudpickle
import numpy as np

from .._checks import did_you_mean, whole_number
from ..engine.digest import known_sources
from ..engine.row import MAX_SEATS
from .description import Description, Option, Variant, choice
from .glt.description import GoodLittleTricks
from .greem.description import Greem
from .options import RESERVED
from .trick_game.definition import TrickGame

BUILT_IN_NAMES = ("glt", "greem", "hearts", "oh_hell", "spades", "euchre", "skat", "bridge")

Maker = TypeVar("Maker", bound=Callable[..., TrickGame])


class RegisteredGame:
    """A function that makes a `TrickGame` from its options."""

    def __init__(self, function: Callable[..., TrickGame], token: str | None = None) -> None:
        self.function, self.name = function, getattr(function, "__name__", "")
        if not inspect.isfunction(function) or not self.name.isidentifier():
            raise ValueError(f"register_game takes a function, made by def, that returns a TrickGame, not {function!r}")
        self.title = " ".join(word[:1].upper() + word[1:] for word in self.name.split("_")).strip()
        parameters = inspect.signature(function).parameters
        self.options = {name: self._option(given) for name, given in parameters.items() if name != "play_to"}
        self._takes_target = "play_to" in parameters
        if self._takes_target and parameters["play_to"].default != 0:
            raise ValueError(f"{self.name} is told the target as play_to, whose default must be 0, for no target")
        self._players = self.options.pop("num_players", None)
        self._token = token or secrets.token_hex(16)
        _BY_TOKEN[self._token] = self

    def __call__(self, num_players: int | None, variant: Variant, play_to: int | None = None) -> Description:
        from .trick_game.description import TrickGameDescription  # only these games need the rules' compiler

        game = self._make(num_players, {**variant, "play_to": play_to or 0} if self._takes_target else variant)
        doc = inspect.getdoc(self.function) or ""
        return TrickGameDescription(self.name, self.title, doc, game, is_built_in=self.name in BUILT_IN_NAMES)

    def __reduce__(self) -> tuple[object, ...]:
        """A user's function travels with the pickle, since a fresh process may not have registered it."""
        if self.name in BUILT_IN_NAMES:
            return find_game, (self.name,)
        return _restored, (self._token, cloudpickle.dumps(self.function), known_sources)

    @cached_property
    def table_sizes(self) -> tuple[int, ...]:
        """The numbers of players that it takes with its default options."""
        sizes = []
        for players in range(2, MAX_SEATS + 1):
            with suppress(ValueError):
                sizes.append(self._make(players, {}).players)
        return tuple(sizes)

    def _make(self, num_players: int | None, variant: Variant) -> TrickGame:
        options = dict(variant)
        if num_players is not None:
            num_players = whole_number(f"num_players for {self.title}", num_players, 2, MAX_SEATS)
        if self._players:
            options["num_players"] = self._players.check("num_players", num_players or self._players.default)
        try:
            game = self.function(**options)
        except Exception as error:
            cause = error if type(error) is ValueError else f"{type(error).__name__}: {error}"
            raise ValueError(f"The game {self.name} cannot be made: {cause}") from error
        if not isinstance(game, TrickGame):
            raise ValueError(f"The function {self.name} must return a glt_env.TrickGame, not {game!r}")
        if (wanted := options.get("num_players", num_players)) not in (None, game.players):
            raise ValueError(f"num_players for {self.title} must be {game.players}, not {wanted}")
        return game

    def _option(self, parameter: inspect.Parameter) -> Option:
        name, default = parameter.name, parameter.default
        default = default.item() if isinstance(default, np.generic) else default
        if name in RESERVED or name.startswith("_"):
            raise ValueError(f"{self.name} cannot have an option called {name}, as glt-env uses that name. Rename it.")
        if parameter.kind is parameter.POSITIONAL_ONLY or not isinstance(default, bool | int | str):
            raise ValueError(
                f"The option {name} of {self.name} must be a keyword argument whose default is True, False, a whole"
                " number or text."
            )
        if isinstance(default, bool):
            return choice(default, not default)
        if get_origin(parameter.annotation) is Literal:
            return choice(default, *(value for value in get_args(parameter.annotation) if value != default))
        return Option(default, _text if isinstance(default, str) else partial(whole_number, least=-(2**31), most=2**31))


Game: TypeAlias = type[GoodLittleTricks] | type[Greem] | RegisteredGame
"""It has a `name`, a `title`, `options` and `table_sizes`. Call it with the players and options for a description."""

GAMES: dict[str, Game] = {"glt": GoodLittleTricks, "greem": Greem}
_BY_TOKEN: dict[str, RegisteredGame] = {}


def register_game(function: Maker) -> Maker:
    """A decorator that makes a game of a function which returns a `TrickGame`.

    The function's name is the game's name, its keyword arguments are the game's options, and its docstring is the rules
    in words. Each option defaults to True, False, a whole number or text, and a `Literal` annotation limits its values.
    Without the argument `num_players`, the game has one table size. With the argument `play_to=0`, the function is told
    any target that the game is played to. Registering a name again replaces the game, for environments made from then
    on.
    """
    game = RegisteredGame(function)
    if game.name in BUILT_IN_NAMES and function.__module__ != f"{__package__}.{game.name}":
        raise ValueError(f"{game.name} is a built-in game. Give your function another name, such as my_{game.name}.")
    GAMES[game.name] = game
    return function


def game_names() -> list[str]:
    return [*BUILT_IN_NAMES, *(name for name in GAMES if name not in BUILT_IN_NAMES)]


def find_game(name: object) -> Game:
    if not isinstance(name, str) or name not in game_names():
        hint = did_you_mean(name, game_names()) if isinstance(name, str) else ""
        raise ValueError(
            f"game must be one of {', '.join(map(repr, game_names()))}, not {name!r}.{hint} If it is your own, it is"
            " not registered: import its module first or, in a command, give --game py:module:name."
        )
    if name not in GAMES:
        import_module(f"{__package__}.{name}")  # which registers it
    return GAMES[name]


def _text(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise ValueError(f"{name} must be text, not {value!r}")
    return str(value)


def _restored(token: str, function: bytes, sources: dict[tuple[str, str], str]) -> RegisteredGame:
    known_sources.update(sources)
    game = _BY_TOKEN.get(token) or RegisteredGame(cloudpickle.loads(function), token)
    GAMES.setdefault(game.name, game)
    return game
