"""One game, as a PettingZoo AEC environment."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from pettingzoo import AECEnv

from .._checks import as_integer, checked_seed, one_of
from ..display import words
from ..display.names import seat_names
from ..display.scene import Scene, scene_of
from ..games.core.bits import Bits, flag_buffer
from ..games.core.cards import members
from ..games.core.row import Games
from ..games.table import Table
from . import kernels
from .base import TableEnv, observations_of
from .batch import BatchEnv
from .illegal import IllegalActionError, refusal
from .starts import no_deals, start_games
from .watching import after_move

Observation = dict[str, Bits]
RENDER_MODES = ("ansi", "human", "rgb_array")


class Env(TableEnv, AECEnv):  # type: ignore[misc]
    """Made by `glt_env.env`."""

    def __init__(self, table: Table, render_mode: str | None = None) -> None:
        TableEnv.__init__(self, table)
        self.metadata = {
            "name": f"{table.description.title.lower().replace(' ', '_')}_v0",
            "render_modes": list(RENDER_MODES),
            "render_fps": 2,
            "is_parallelizable": False,
        }
        self.render_mode = one_of("render_mode", render_mode, [None, *RENDER_MODES])
        self.possible_agents = [f"player_{player}" for player in range(self.num_players)]
        self.observation_spaces = {agent: self._new_observation_space() for agent in self.possible_agents}
        self.action_spaces = {agent: self._new_action_space() for agent in self.possible_agents}
        self.agents: list[str] = []
        self._games: Games | None = None
        self._deals = no_deals(table)
        self._strict = self.on_illegal == "raise"
        self._results = np.zeros((2, self.num_players))  # a finished hand's scores, and the rewards
        self._new_view()
        # Kept only with a render mode: the row after the latest step, and the row and card that just ended a hand.
        self._watched: Games | None = None
        self._hand_end: tuple[Games, int] | None = None

    def _new_view(self) -> None:
        """Room for the next player's observation and mask, which a step writes while it is in compiled code anyway."""
        self._view = flag_buffer(self._table.observation.size + len(self.card_names))
        self._next_observation, self._next_mask = np.split(self._view, [self._table.observation.size])
        self._viewer: str | None = None
        self._step_one: Callable[..., int] = self._first_step

    def _first_step(self, *arguments: Any) -> int:
        """The arguments' types never change, so later steps skip Numba's check, which costs more than a move."""
        dispatcher: Any = kernels.step_one
        self._step_one = dispatcher.compile(tuple(map(dispatcher.typeof_pyval, arguments)))
        return int(self._step_one(*arguments))

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_step_one": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__ = dict(state)
        self._new_view()  # a copy's views would come loose from its buffer

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> "spaces.Discrete[np.int64]":
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Start a game. `options` may choose the first `"deals"` and the first `"dealer"`."""
        if seed is None and self._games is not None:
            seeds, episode = self._games["seed"], self._games["episode"] + 1
        else:
            seeds, episode = np.array([checked_seed(seed)], np.uint64), 0
        self._games, self._deals = start_games(self._table, seeds, episode, [options])
        self.agents = self.possible_agents.copy()
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos = {agent: {"score": 0.0} for agent in self.agents}
        self.agent_selection = self.agents[self._games["turn"][0]]
        self._viewer, self._paid = None, False
        if self.render_mode:
            self._watch(None)

    def step(self, action: int | np.integer[Any] | None) -> None:
        if not self.agents:
            self._started()
            raise RuntimeError("the game is over and every agent has left; call reset()")
        agent = self.agent_selection
        if self.terminations[agent]:
            if action is not None:
                raise IllegalActionError(f"The game is over, so {agent} must step with None, not {action!r}.")
            self._was_dead_step(None)
            return
        card = action if type(action) is int else as_integer(action)
        if card is None or not 0 <= card < len(self.card_names):
            raise refusal(self._table, self._started()[0], action)
        outcome = self._step_one(self._games, self._deals, card, self._strict, self._results, self._view)
        if outcome == kernels.REFUSED:
            raise refusal(self._table, self._started()[0], action)
        self._cumulative_rewards[agent] = 0.0
        if outcome == kernels.PAID:
            outcome = self._pay()
        elif self._paid:
            self.rewards, self._paid = dict.fromkeys(self.agents, 0.0), False
        self.agent_selection = self._viewer = self.possible_agents[outcome]
        if self.render_mode:
            self._watch(card)

    def _pay(self) -> int:
        """Hand out the rewards of a finished hand or a forfeit, and return the player on turn."""
        games, unit = self._started(), self._table.description.score_unit
        self.rewards, self.infos, self._paid = {}, {}, True
        for agent, reward, total in zip(
            self.agents, self._results[1].tolist(), games["totals"][0].tolist(), strict=False
        ):
            self.rewards[agent], self.infos[agent] = reward, {"score": total / unit}
            self._cumulative_rewards[agent] += reward
        self._results.fill(0)
        if not games["hands_left"].item():
            self.terminations = dict.fromkeys(self.agents, True)
        return int(games["turn"].item())

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, float]]:
        """As PettingZoo's, with a call less on the usual path."""
        agent = self.agent_selection
        observation: Observation | None
        if observe and agent is self._viewer:
            observation = {"observation": self._next_observation.copy(), "action_mask": self._next_mask.copy()}
        else:
            observation = self.observe(agent) if observe else None
        return observation, self._cumulative_rewards[agent], self.terminations[agent], False, self.infos[agent]

    def observe(self, agent: str) -> Observation:
        if agent and agent == self._viewer:
            return {"observation": self._next_observation.copy(), "action_mask": self._next_mask.copy()}
        observations, masks = observations_of(self._table, self._started(), np.array([self._player(agent)], np.int64))
        return {"observation": observations[0], "action_mask": masks[0]}

    def agent_iter(self, max_iter: int = 2**63) -> Iterator[str]:
        """As PettingZoo's, at a fraction of its cost a step."""
        self._started()
        while self.agents and max_iter > 0:
            max_iter -= 1
            yield self.agent_selection

    def state(self) -> Bits:
        """The whole position with its history, hidden cards included."""
        state: Bits = self._states(self._started())[0]
        return state

    def to_batch(self, autoreset: bool = True, copy: bool = True) -> BatchEnv:
        """An independent copy of this game, as a batch of one."""
        return BatchEnv._holding(self._table, self._started().copy(), self._deals, autoreset, copy)

    def render(self, viewer: str | None = None, names: Sequence[str] | None = None) -> str | NDArray[np.uint8] | None:
        """The table, as `render_mode` asks: returned as text or a picture, or printed.

        Args:
            viewer: the only agent whose cards show. By default, everyone's do.
            names: what to call the players, in place of `player_0` and so on.
        """
        if self.render_mode is None:
            warnings.warn("render() draws nothing, as the environment was made with no render_mode.", stacklevel=2)
            return None
        scene = self._scene(None if viewer is None else self._player(viewer), seat_names(self._table, names))
        if self.render_mode == "rgb_array":
            from ..display.picture import picture

            return picture(self._table, scene)
        from ..display import terminal

        if self.render_mode == "ansi":
            return terminal.ansi(self._table, scene)
        terminal.show(self._table, scene)
        return None

    def narrate(self, action: int | np.integer[Any], names: Sequence[str] | None = None) -> str:
        """What the table will see when the player on turn plays this card, a line for each event. Nothing changes."""
        table, games, card = self._table, self._started(), as_integer(action)
        if not games["hands_left"][0]:
            raise RuntimeError("the game is over, so there is no move to narrate")
        if card is None or card not in members(games["legal"][0]):
            raise refusal(table, games[0], action)
        seats, after = seat_names(table, names), after_move(table, games, card)
        scenes = [scene_of(table, games, seats), scene_of(table, after, seats, before=games)]
        if scenes[-1].turn is None and after["hands_left"][0]:
            scenes.append(scene_of(table, after_move(table, games, card, self._deals), seats))
        return words.narrate(table, scenes, seats)

    def _watch(self, card: int | None) -> None:
        """Follow the game for `render`, because the step that ends a hand also clears it away."""
        before, self._watched, self._hand_end = self._watched, self._started().copy(), None
        if card is not None and before is not None and self._watched["hands_done"][0] > before["hands_done"][0]:
            self._hand_end = before, card
        if self.render_mode == "human":
            self.render()

    def _scene(self, viewer: int | None, seats: Sequence[str]) -> Scene:
        scene = scene_of(self._table, self._started(), seats, viewer)
        if self._hand_end is None:
            return scene
        before, card = self._hand_end
        return replace(
            scene, news=scene_of(self._table, after_move(self._table, before, card), seats, before=before).news
        )

    def _player(self, agent: str) -> int:
        return self.possible_agents.index(one_of("agent", agent, self.possible_agents))

    def close(self) -> None:
        """There is nothing to release."""

    def _started(self) -> Games:
        if self._games is None:
            raise RuntimeError("call reset() first")
        return self._games
