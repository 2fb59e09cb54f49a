"""One game, as a PettingZoo AEC environment."""

import warnings
from collections.abc import Iterator, Sequence
from typing import Any, cast

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from pettingzoo import AECEnv

from .._checks import checked_seed, one_of
from ..engine.bits import Bits
from ..games.table import Table
from .base import TableEnv, simulator_of
from .batch import BatchEnv, batch_holding
from .illegal import IllegalActionError
from .simulator import OneGame, Payout, Simulator
from .starts import unseeded_rows
from .watching import Watcher, narration

Observation = dict[str, Bits]
RENDER_MODES = ("ansi", "human", "rgb_array")


class Env(TableEnv, AECEnv):  # type: ignore[misc]
    """One game as a PettingZoo AEC environment. Make one with `glt_env.env`."""

    _simulator: OneGame  # None until the first reset, while there are no agents

    def __init__(self, table: Table, render_mode: str | None = None, features: bool = True) -> None:
        TableEnv.__init__(self, table, features)
        self.metadata = {
            "name": f"{table.description.title.lower().replace(' ', '_')}_v0",
            "render_modes": list(RENDER_MODES),
            "render_fps": 2,
            "is_parallelizable": False,
        }
        self.render_mode = render_mode
        self._names = tuple(f"player_{player}" for player in range(self.num_players))
        self.possible_agents = list(self._names)
        self.observation_spaces = {agent: self._observation_space() for agent in self._names}
        self.action_spaces = {agent: self._action_space() for agent in self._names}
        self.agents: list[str] = []
        self._forfeits = self.on_illegal == "forfeit"
        self._on_turn: str | None = None  # unlike `agent_selection`, no wrapper changes this

    @property
    def render_mode(self) -> str | None:
        """What `render` does: None, "ansi", "human" or "rgb_array". It can be changed at any time."""
        return self._render_mode

    @render_mode.setter
    def render_mode(self, value: str | None) -> None:
        self._render_mode = one_of("render_mode", value, [None, *RENDER_MODES])
        self._start_watching()

    def _start_watching(self) -> None:
        self._watcher = Watcher(self._simulator) if self._simulator and self._render_mode else None

    def _summary(self) -> list[str]:
        if not self._simulator:
            return [*super()._summary(), "not reset yet"]
        return [*super()._summary(), Watcher(self._simulator).scene().progress.lower()]

    def _repr_png_(self) -> bytes | None:
        """A notebook shows the position as a picture, with every hand face up."""
        return (self._watcher or Watcher(self._simulator)).png() if self._simulator else None

    def observation_space(self, agent: str) -> spaces.Dict:
        """A dict of two arrays of zeros and ones: "observation", and "action_mask" with an entry for each action."""
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> "spaces.Discrete[np.int64]":
        """An action is a card id, a bid or a call, as `action_names` lists them."""
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Start a game.

        Args:
            seed: fixes this game's deals and those of later resets. Until a seed is given, every reset is random.
            options: may choose the first `"deals"`, the first `"dealer"`, and the first `"hand"`'s number.
        """
        game = self._simulator or OneGame(self._table, unseeded_rows(self._table, 1), detail=self._detail)
        game.reset(None if seed is None else checked_seed(seed), [options])
        self._simulator = game
        self.agents = list(self._names)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos = {agent: {"score": 0.0} for agent in self.agents}
        self.agent_selection = self._on_turn = self._names[game.turn]
        self._paid = False
        self._start_watching()
        if self._render_mode == "human":
            self.render()

    def step(self, action: int | np.integer[Any] | str | None) -> None:
        """Move for the agent on turn, by id or name. A terminated or truncated agent steps with None, and leaves."""
        if not self.agents:
            raise self._no_agents()
        agent, game = self.agent_selection, self._simulator
        if self.terminations[agent] or self.truncations[agent]:
            self._retire(agent, action)
            return
        followed = self._watcher and game.number_of(action)  # a name's meaning can change with the position
        payout = game.play(action, self._forfeits)
        self._cumulative_rewards[agent] = 0.0
        if payout:
            self._pay(payout)
        elif self._paid:
            self.rewards, self._paid = dict.fromkeys(self.agents, 0.0), False
        self.agent_selection = self._on_turn = self._names[game.turn]
        if self._watcher:
            self._watcher.follow(cast(int, followed))
            if self._render_mode == "human":
                self.render()

    def _pay(self, payout: Payout) -> None:
        totals, unit = self._simulator.row["totals"].tolist(), self._table.description.score_unit
        self.rewards, self.infos, self._paid = {}, {}, True
        for agent, reward, total in zip(self._names, payout.rewards, totals, strict=False):
            self.rewards[agent], self.infos[agent] = reward, {"score": total / unit}
            self._cumulative_rewards[agent] += reward
        if self._simulator.over:
            self.terminations = dict.fromkeys(self.agents, True)

    def _retire(self, agent: str, action: object) -> None:
        if action is not None:
            raise IllegalActionError(f"The game is over, so {agent} must step with None, not {action!r}.")
        # A wrapper may end the game for one agent alone, but the others cannot play on without them.
        for other in self.agents:
            if not self.terminations[other]:
                self.truncations[other] = True
        self._was_dead_step(None)

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, float]]:
        """For the agent on turn: the observation, the reward since their last turn, terminated, truncated and info."""
        if not self.agents:
            raise self._no_agents()
        agent = self.agent_selection
        observation: Observation | None = None
        if observe and agent is self._on_turn:  # as `observe` does, with a call less
            array, mask = self._simulator.view()
            observation = {"observation": array, "action_mask": mask}
        elif observe:
            observation = self.observe(agent)
        return (
            observation,
            self._cumulative_rewards[agent],
            self.terminations[agent],
            self.truncations[agent],
            self.infos[agent],
        )

    def observe(self, agent: str) -> Observation:
        """What one agent sees. Their mask is all zeros unless they are on turn."""
        if agent and agent == self._on_turn:
            observation, mask = self._simulator.view()
            return {"observation": observation, "action_mask": mask}
        observations, masks = simulator_of(self).observe(np.array([self._player(agent)], np.int64), self._detail)
        return {"observation": observations[0], "action_mask": masks[0]}

    def agent_iter(self, max_iter: int = 2**63) -> Iterator[str]:
        """Yield the agent on turn, until every agent has left."""
        simulator_of(self)
        while self.agents and max_iter > 0:
            max_iter -= 1
            yield self.agent_selection

    def state(self) -> Bits:
        """The whole position with its history, hidden cards included."""
        state: Bits = simulator_of(self).states()[0]
        return state

    def to_batch(self, autoreset: bool = True, copy: bool = True) -> BatchEnv:
        """An independent copy of this game, as a batch of one.

        Like any batch, it restarts a game as soon as it ends. For rollouts, pass `autoreset=False`.
        """
        game = simulator_of(self)
        return batch_holding(Simulator(self._table, game.rows.copy(), game.deals), autoreset, copy, self.features)

    def render(self, viewer: str | None = None, names: Sequence[str] | None = None) -> str | NDArray[np.uint8] | None:
        """The table, as `render_mode` asks: returned as text or a picture, or printed.

        Args:
            viewer: the only agent whose cards show. By default, everyone's do.
            names: what to call the players, in place of `player_0` and so on.
        """
        if self.render_mode is None:
            warnings.warn("render() draws nothing, as the environment was made with no render_mode.", stacklevel=2)
            return None
        watcher = self._watcher or Watcher(simulator_of(self))
        scene = watcher.scene(None if viewer is None else self._player(viewer), names)
        if self.render_mode == "rgb_array":
            from ..display.picture import picture

            return picture(self._table, scene)
        from ..display import terminal

        if self.render_mode == "ansi":
            return terminal.ansi(self._table, scene)
        terminal.show(self._table, scene)
        return None

    def narrate(self, action: int | np.integer[Any], names: Sequence[str] | None = None) -> str:
        """What the table will see when the player on turn takes this action, a line for each event. Nothing changes."""
        simulator_of(self)
        if self._simulator.over:
            raise RuntimeError("the game is over, so there is no move to narrate")
        return narration(self._simulator, self._simulator.check(action), names)

    def close(self) -> None:
        """There is nothing to release."""

    def _player(self, agent: str) -> int:
        return self._names.index(one_of("agent", agent, self._names))

    def _no_agents(self) -> RuntimeError:
        simulator_of(self)
        return RuntimeError("the game is over and every agent has left; call reset()")


def env(
    game: str = "glt",
    num_players: int | None = None,
    num_hands: int | None = None,
    reward: str = "margin",
    *,
    on_illegal: str = "raise",
    render_mode: str | None = None,
    features: bool = True,
    **variant: Any,
) -> Env:
    """One game as a PettingZoo AEC environment.

    Args:
        game: "glt" for Good Little Tricks, "greem", "hearts", "oh_hell", "spades", "euchre", "skat", "bridge", or a
            name given to `register_game`.
        num_players: from 2 to 5, as the game allows; by default, its usual number.
        num_hands: 1 to 100; by default, the game's own length.
        reward: "margin", "points" or "win".
        on_illegal: "raise" an `IllegalActionError` for an illegal action, or "forfeit" the game.
        render_mode: None, "ansi", "human" or "rgb_array".
        features: with False, an observation holds only its history fields, which is faster and loses no information.
        **variant: the game's own options, such as `suits` in Good Little Tricks or `pass_to` in Hearts. Every game
            but those first two also takes `play_to`, a total that ends it.
    """
    return Env(Table(game, num_players, num_hands, reward, on_illegal, **variant), render_mode, features)


# PettingZoo's name for an environment without wrappers. Ours needs none.
raw_env = env
