"""A table: one game with its players and options checked, and all that follows from them."""

import math
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._checks import did_you_mean, flag_array, one_of, whole_number
from ..engine.bits import Bits, flag_buffer
from ..engine.features import race_fields
from ..engine.layout import Layout
from ..engine.row import REWARDS, Rows
from .description import OptionValue
from .options import GameOptions
from .registry import Game, RegisteredGame, find_game, game_names
from .views import Detail, rebuild_all

MAX_HANDS, MAX_TARGET = 100, 10**7
ON_ILLEGAL = ("raise", "forfeit")


class Table:
    """Takes the game options of `glt_env.env`. A table never changes."""

    def __init__(
        self,
        /,
        game: str | Game = "glt",
        num_players: int | None = None,
        num_hands: int | None = None,
        reward: str = "margin",
        on_illegal: str = "raise",
        *,
        play_to: int | None = None,
        game_version: int | None = None,
        **variant: object,
    ) -> None:
        self.source = source = game if isinstance(game, RegisteredGame) else find_game(game)
        self.game = source.name
        self.variant = _checked_variant(source, variant)
        self.changed_variant = {
            name: value for name, value in self.variant.items() if value != source.options[name].default
        }
        self.play_to = None if play_to is None else whole_number("play_to", play_to, 1, MAX_TARGET)
        if isinstance(source, RegisteredGame):
            description = source(num_players, self.variant, self.play_to)
        elif self.play_to:
            raise ValueError(f"{source.title} is played for a number of hands, so give num_hands in place of play_to")
        else:
            description = source(num_players, self.variant)
        self.description = description
        self.setup = setup = description.setup
        self.num_players, self.version, self.row_type = setup.players, description.version, description.row_type
        self.rules_digest = description.rules_digest
        if game_version not in (None, self.version):
            raise ValueError(
                f"this is for version {game_version} of the game {self.game}, but version {self.version} is registered."
                f" Register the rules of version {game_version} to use it."
            )

        self.action_names = (*description.card_names, *description.call_names)
        self.teams = tuple(tuple(range(first, setup.players, setup.num_teams)) for first in range(setup.num_teams))
        self.history = Layout(description.history_fields())
        self.observation = Layout([*self.history.specs, *description.feature_fields(), *race_fields(setup)])
        self.state = Layout([*self.observation.specs, *description.hidden_fields()])
        self._set_terms(num_hands, reward, on_illegal)

    def _set_terms(self, num_hands: int | None, reward: str, on_illegal: str) -> None:
        """The options that change no rule of a hand."""
        self.usual_hands = MAX_HANDS if self.play_to else self.setup.num_hands
        self.num_hands = self.usual_hands if num_hands is None else whole_number("num_hands", num_hands, 1, MAX_HANDS)
        self._check_totals_fit()
        self.reward = one_of("reward", reward, REWARDS)
        if self.reward == "win" and len(self.teams) == 1:
            raise ValueError(f'with one team in {self}, reward="win" would always pay 1. Leave the reward out.')
        self.on_illegal = one_of("on_illegal", on_illegal, ON_ILLEGAL)
        self._blank = blank = self.description.blank_row()
        blank["num_hands"], blank["play_to"], blank["reward"] = self.num_hands, self.play_to or 0, REWARDS.index(reward)

    def _check_totals_fit(self) -> None:
        setup, limit = self.setup, 2 ** (self.description.total_bits - 1) - 1
        largest = max(-setup.lowest_score, setup.highest_score) * setup.score_unit
        furthest = min(self.num_hands * largest, self.play_to + largest if self.play_to else math.inf)
        if furthest > limit:
            raise ValueError(
                f"with num_hands={self.num_hands}, a total could reach {furthest:,}, and an observation holds {limit:,}"
                " at most. Play fewer hands, or make the scores and their score_range smaller."
            )

    def __reduce__(self) -> tuple[object, ...]:
        return _table_with, (self._arguments, self.rules_digest)

    def __deepcopy__(self, memo: object) -> "Table":
        return self  # a table never changes

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Table) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)

    def __str__(self) -> str:
        changes = "".join(f", {name}={value!r}" for name, value in self.changed_variant.items())
        return f"{self.description.title} with {self.num_players} players{changes}"

    @property
    def identity(self) -> dict[str, Any]:
        """The options that decide which observations and moves exist."""
        return {"game": self.game, "num_players": self.num_players, **self.variant}

    @property
    def options(self) -> dict[str, Any]:
        return {**self.identity, **self._terms, **({"play_to": self.play_to} if self.play_to else {})}

    @property
    def _terms(self) -> dict[str, Any]:
        return {"num_hands": self.num_hands, "reward": self.reward, "on_illegal": self.on_illegal}

    @property
    def _arguments(self) -> dict[str, Any]:
        """What makes this table again, even once another game has been registered under its name."""
        return self.options | ({"game": self.source} if isinstance(self.source, RegisteredGame) else {})

    @property
    def _key(self) -> tuple[object, ...]:
        return *self.options.items(), self.version, self.rules_digest, self.setup, self.description.rulebook

    def replace(self, **options: Any) -> "Table":
        """With other terms alone, it keeps these very rules, whatever has been edited since."""
        if options.keys() - self._terms.keys():
            return Table(**self._arguments | options)
        twin = object.__new__(Table)
        vars(twin).update(vars(self))
        twin._set_terms(**self._terms | options)
        return twin

    def plays_like(self, other: "Table") -> bool:
        """Whether an agent for either table can play at the other. An observation shows which way the cards pass."""
        any_pass = {"pass_to": None}
        same_rules = self.identity | any_pass == other.identity | any_pass and self.version == other.version
        return same_rules and self.observation.fields == other.observation.fields

    @property
    def hand_cycle(self) -> int:
        """How many hand numbers it takes to meet every kind of hand equally."""
        passes = max(len(self.setup.pass_cycle), 1)
        if (game := self.description.trick_game) and game.cycle:
            return math.lcm(game.cycle, passes)
        numbers = max(self.num_hands, self.setup.num_hands) if self.description.reads_hand_number else 1
        return min(math.ceil(numbers / passes), MAX_HANDS // passes) * passes

    @property
    def steps_per_hand(self) -> int:
        """The most moves that real players can make in a hand."""
        setup = self.setup
        picks = setup.players * setup.pass_cards * any(setup.pass_cycle) + setup.widow
        return picks + setup.most_calls + setup.players * setup.hand_size

    def adopt(self, rows: Rows) -> None:
        """Point rows that were pickled at this process's copy of the rules."""
        if self.description.rulebook:
            rows["rules"] = self.description.rulebook.address

    def legal_masks(self, rows: Rows) -> NDArray[np.bool_]:
        """[rows, actions]: what the player on turn may do."""
        choices = np.arange(self.setup.actions) - rows["first_action"][:, None]
        return np.asarray((choices >= 0) & (rows["legal"][:, None] >> choices.clip(0, 63) & 1 == 1))

    def width(self, detail: Detail) -> int:
        """The number of entries in an observation with that much detail."""
        return (0, self.history.size, self.observation.size)[detail]

    def rows(self, number: int) -> Rows:
        """Rows for games at this table, not yet dealt."""
        return np.frombuffer(bytearray(self._blank.tobytes()) * number, self.row_type)  # `repeat` goes field by field

    def checked_observations(self, observations: ArrayLike, read: Detail = Detail.FULL) -> Bits:
        """A user's rows as int8, with or without their derived features.

        Checking the values costs as much as writing them, so an int8 array is checked only as far as it will be `read`.
        """
        return flag_array("observations", observations, (self.observation.size, self.history.size), self.width(read))

    def rebuild(self, observations: ArrayLike) -> Rows:
        """The public position of each observation, with the observer as player 0 and no other player's cards."""
        flags = self.checked_observations(observations)
        detail = Detail.HISTORY if flags.shape[1] == self.history.size else Detail.FULL
        return self._rebuild(flags, detail, flag_buffer(1, flags.shape[1]))

    def complete(self, observations: ArrayLike) -> Bits:
        """The observations with their derived features. Those that already have them are not copied."""
        flags = self.checked_observations(observations)
        if flags.shape[1] == self.observation.size:
            return flags
        completed = flag_buffer(len(flags), self.observation.size)
        self._rebuild(flags, Detail.FULL, completed)
        return completed

    def position_of(self, observation: Mapping[str, ArrayLike] | ArrayLike) -> Rows:
        """As `rebuild`, for one observation, the dict or its array, which must be from a game of this length."""
        if isinstance(observation, Mapping):
            if "observation" not in observation:
                raise ValueError('an observation is a dict with the key "observation", or the array under that key')
            observation = observation["observation"]
        array = np.asarray(observation)
        if array.ndim != 1:
            raise ValueError(
                f"expected one observation of this table, with shape ({self.observation.size},), not {array.shape}"
            )
        position = self.rebuild(array[np.newaxis])
        hands_done = self.num_hands - int(position["hands_left"][0])
        if hands_done < 0 or (hands_done == 0 and position["totals"].any()):
            raise ValueError(
                f"this observation comes from a longer game than this environment's, which has"
                f" num_hands={self.num_hands}. Use an environment with the same num_hands as the one that gave it."
            )
        return position

    def _rebuild(self, observations: Bits, detail: Detail, rewritten: Bits) -> Rows:
        games = self.rows(len(observations))
        games["misread"] = self.description.rulebook is not None and self.description.rulebook.misreads
        stride = rewritten.shape[1] if len(rewritten) > 1 else 0
        stray = rebuild_all(observations, games, self.rows(1), int(detail), rewritten.reshape(-1), stride)
        if stray >= 0:
            raise ValueError(
                f"observation {stray} cannot occur in {self}. Check that it comes, unchanged, from an environment"
                " with the same options."
            )
        return games


def _checked_variant(game: Game, given: Mapping[str, object]) -> dict[str, OptionValue]:
    of_any_game = {field.name for field in fields(GameOptions)}
    variant = {name: option.default for name, option in game.options.items()}
    for name, value in given.items():
        if value is None and (name in of_any_game or name in variant):
            continue  # None leaves an option unset, so that one set of flags can serve every game
        if name not in variant:
            raise _unknown_option(game, name)
        variant[name] = game.options[name].check(name, value)
    return variant


def _unknown_option(game: Game, name: str) -> ValueError:
    allowed = ["game", "num_players", "num_hands", "reward", "on_illegal", *game.options]
    allowed += ["play_to"] * isinstance(game, RegisteredGame)
    owners = [f"game={other!r}" for other in game_names() if name in find_game(other).options]
    hint = f" It belongs to {' and '.join(owners)}." if owners else did_you_mean(name, allowed)
    return ValueError(f"{game.title} has no option {name!r}; its options are {', '.join(allowed)}.{hint}")


def _table_with(options: dict[str, Any], rules_digest: str | None) -> Table:
    table = Table(**options)
    if table.rules_digest != rules_digest:
        raise ValueError(
            f"this was pickled under other rules of {table.game}: a rule, or a constant that one reads, has changed"
            " since. Put the old rules back, or make it again."
        )
    return table
