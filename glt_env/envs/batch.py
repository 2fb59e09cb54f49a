"""Many games of one table, stepped together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._checks import MAX_GAMES, checked_seed, integer_array, kernel_array, one_of, whole_number
from ..games.core.bits import Bits, flag_buffer
from ..games.core.row import Games
from ..games.flow import Deals
from ..games.table import Table
from . import kernels
from .base import TableEnv, observations_of
from .illegal import refusal
from .starts import no_deals, start_games

StartOptions = Mapping[str, Any] | None


@dataclass
class Step:
    """What a batch shows after a reset or a step. Later versions may add fields."""

    observation: Bits
    """[games, features]: what the player on turn sees."""
    action_mask: Bits
    """[games, cards]: all zeros in a finished game."""
    player: NDArray[np.int64]
    """[games]: the player on turn; 0 in a finished game."""
    rewards: NDArray[np.float32]
    """[games, players]"""
    done: NDArray[np.bool_]
    """[games]"""
    hand_done: NDArray[np.bool_]
    """[games]: whether this step finished a hand."""
    hand_scores: NDArray[np.float64]
    """[games, players]: that hand's scores, in the game's own points; otherwise zeros."""
    moves: NDArray[np.int64]
    """[games]: the real players' moves that this step made; more than one only with `skip_forced`."""


class BatchEnv(TableEnv):
    """Made by `glt_env.batch_env`."""

    def __init__(self, table: Table, num_games: int, autoreset: bool = True, copy: bool = True) -> None:
        super().__init__(table)
        self.num_games: int = whole_number("num_games", num_games, 1, MAX_GAMES)
        self.autoreset: bool = one_of("autoreset", autoreset, (True, False))
        self.copy: bool = one_of("copy", copy, (True, False))
        self.observation_space = self._new_observation_space()
        self.action_space = self._new_action_space()
        self._games: Games | None = None
        self._deals = no_deals(table)
        self._everyone = np.ones(self.num_games, np.bool_)
        self._reused: Step | None = None

    @classmethod
    def _holding(cls, table: Table, games: Games, deals: Deals, autoreset: bool, copy: bool = True) -> "BatchEnv":
        batch = cls(table, len(games), autoreset, copy)
        batch._games, batch._deals = games, deals
        return batch

    def __getstate__(self) -> dict[str, Any]:
        # A copy of the reused arrays would lack the spare bytes of a `flag_buffer`.
        return {**vars(self), "_reused": None}

    def __len__(self) -> int:
        return self.num_games

    def __getitem__(self, indices: Any) -> "BatchEnv":
        """An independent copy of some games, chosen as in NumPy. An index may repeat."""
        chosen = np.atleast_1d(np.arange(self.num_games)[indices])
        if chosen.ndim != 1 or not chosen.size:
            raise ValueError(f"a batch is a flat list of one game or more, but these indices give shape {chosen.shape}")
        deals = self._deals[chosen] if len(self._deals) > 1 else self._deals
        return self._holding(self._table, self._started().take(chosen), deals, self.autoreset, self.copy)

    def reset(self, seed: ArrayLike | None = None, options: StartOptions | Sequence[StartOptions] = None) -> Step:
        """Start new games. Game i gets `seed + i`, or `seed[i]`; with no seed, each goes on to its next game."""
        if isinstance(options, list | tuple):
            if len(options) != self.num_games:
                raise ValueError(f"options has {len(options)} entries for {self.num_games} games")
        else:
            options = [options]  # type: ignore[list-item]
        if seed is None and self._games is not None:
            seeds, episodes = self._games["seed"], self._games["episode"] + 1
        else:
            seeds, episodes = self._seeds(seed), 0
        self._games, self._deals = start_games(self._table, seeds, episodes, options)
        return self.current()

    def step(self, actions: ArrayLike, active: ArrayLike | None = None, skip_forced: bool = False) -> Step:
        """Play a card in each game. Games where `active` is False stay put, whatever their action.

        With `skip_forced`, each game then plays on until someone has a choice of cards, or the hand ends.
        """
        cards = integer_array("actions", actions, self.num_games)
        if active is None:
            return self._advance(cards, self._everyone, self.autoreset, bool(skip_forced))
        flags = np.asarray(active)
        if flags.shape != (self.num_games,) or flags.dtype != np.bool_:
            raise ValueError(f"active must be {self.num_games} booleans, not {flags.dtype} with shape {flags.shape}")
        return self._advance(cards, kernel_array(flags, np.bool_), self.autoreset, bool(skip_forced))

    def current(self) -> Step:
        """The games as they stand, with no move made and nothing paid."""
        return self._advance(np.zeros(self.num_games, np.int64), ~self._everyone, autoreset=False, skip_forced=False)

    def observe(self, players: ArrayLike) -> Bits:
        """[games, features]: what `players[i]` sees in game i. One number stands for that player in every game."""
        seats = integer_array("players", [players] * len(self) if np.ndim(players) == 0 else players, len(self))
        if seats.min() < 0 or seats.max() >= self.num_players:
            raise ValueError(f"players must be from 0 to {self.num_players - 1}, not {seats.min()} to {seats.max()}")
        return observations_of(self._table, self._started(), seats)[0]

    def state(self) -> Bits:
        """[games, state features]: the whole positions, hidden cards included."""
        return self._states(self._started())

    def _advance(self, cards: kernels.Integers, active: kernels.Flags, autoreset: bool, skip_forced: bool) -> Step:
        games, step = self._started(), self._reused or self._new_step()
        refused = kernels.step_many(
            games,
            self._deals,
            cards,
            active,
            self.on_illegal == "raise",
            autoreset,
            skip_forced,
            step.observation.reshape(-1),
            step.action_mask.reshape(-1),
            step.player,
            step.rewards,
            step.done,
            step.hand_done,
            step.hand_scores,
            step.moves,
        )
        if refused >= 0:
            raise refusal(self._table, games[refused], cards[refused], f"In game {refused}, ")
        if not self.copy:
            # The caller gets a twin, so that rebinding one of its fields cannot misdirect the kernel.
            self._reused, step = step, Step(**vars(step))
        return step

    def _new_step(self) -> Step:
        games, players = self.num_games, self.num_players
        return Step(
            observation=flag_buffer(games, self._table.observation.size),
            action_mask=flag_buffer(games, len(self.card_names)),
            player=np.empty(games, np.int64),
            rewards=np.empty((games, players), np.float32),
            done=np.empty(games, np.bool_),
            hand_done=np.empty(games, np.bool_),
            hand_scores=np.empty((games, players), np.float64),
            moves=np.empty(games, np.int64),
        )

    def _seeds(self, seed: Any) -> NDArray[np.uint64]:
        if np.ndim(seed) == 0:
            return np.uint64(checked_seed(seed)) + np.arange(self.num_games, dtype=np.uint64)
        if len(seed) != self.num_games:
            raise ValueError(f"there are {len(seed)} seeds for {self.num_games} games")
        if isinstance(seed, np.ndarray) and seed.dtype == np.uint64 and seed.ndim == 1:
            return seed
        return np.array([checked_seed(entry) for entry in seed], np.uint64)

    def _started(self) -> Games:
        if self._games is None:
            raise RuntimeError("call reset() first")
        return self._games
