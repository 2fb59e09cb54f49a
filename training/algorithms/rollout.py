"""Playing a batch of games from the deal to the end, and turning them into decisions to learn from."""

from collections.abc import Iterator
from concurrent.futures import CancelledError
from threading import Event
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

import glt_env

from ..compiled.games import Games
from ..compiled.layout import Layout
from ..compiled.play_kernels import Log
from ..config.settings import PAST, SELF, scheduled
from ..networks.model import Model, padded
from .batch import Rollout, encoded
from .dmc import DMC
from .objective import Objective
from .opponents import OpponentPool, ask
from .returns import reward_divisor
from .trajectories import Trajectories, explored

Integers = NDArray[np.int64]


class Collector:
    """One worker's games. Beside an opponent the learner takes one seat or team in a game, and these take turns.

    Args:
        hand_cycle: how many kinds of hand there are to deal in equal shares.
        layout: a standard network's weights. With it, plain self-play never leaves compiled code.
    """

    def __init__(
        self,
        env: glt_env.BatchEnv,
        pool: OpponentPool,
        objective: Objective,
        reward_scale: float,
        hand_cycle: int = 1,
        layout: Layout | None = None,
    ) -> None:
        self._env, self._pool, self._objective, self._hand_cycle = env, pool, objective, hand_cycle
        is_plain = not pool.agents and pool.past_model is None and objective.is_built_in("behaviour")
        points_a_logit = reward_scale if env.reward == "win" and env.num_hands > 1 else 0.0
        divisor, lopsided = reward_divisor(env, reward_scale), objective.algorithm.config.lopsided
        self.games = Games(env, divisor, points_a_logit, lopsided, layout if is_plain else None)

    @torch.no_grad()
    def collect(self, model: Model, progress: float, seed: int, cancelled: Event) -> Rollout | None:
        """All that happens follows from the seed and the weights. Returns None if the learner never had a choice."""
        self.games.deal(seed, self._hand_cycle)
        for _ in self._self_play(progress) if self.games.layout else self._turn_by_turn(model, progress, seed):
            if cancelled.is_set():
                raise CancelledError
        log = self.games.rows()
        return self._objective.anchored(self._rollout(log, model, progress)) if log.learner.any() else None

    def _self_play(self, progress: float) -> Iterator[None]:
        algorithm, config = self._objective.algorithm, self._objective.algorithm.config
        epsilon = scheduled(config.epsilon, config.final_epsilon, progress) if isinstance(algorithm, DMC) else -1.0
        return self.games.self_play(epsilon, self._objective.exploration(progress))

    def _turn_by_turn(self, model: Model, progress: float, seed: int) -> Iterator[None]:
        """Every game's next choice at once, for opponents and for users' code."""
        env, pool = self._env, self._pool
        # Partners sit that many seats apart. Where all are one team, the pool gives the learner its partners.
        sides = len(env.teams) if len(env.teams) > 1 else env.num_players
        own_side, lineup = (np.arange(len(env)) + seed % sides) % sides, pool.draw(len(env), seed)
        for turn in self.games.turns():
            turn.learner[:] = lineup[SELF][turn.games] | (turn.movers % sides == own_side[turn.games])
            for name, agent in pool.agents.items():
                if (rows := np.flatnonzero(~turn.learner & lineup[name][turn.games])).size:
                    turn.actions[rows] = ask(agent, env, turn.states[rows], turn.masks[rows])
            if pool.past_model is not None and (rows := np.flatnonzero(~turn.learner & lineup[PAST][turn.games])).size:
                self._choose(pool.past_model, progress, turn, rows)
            if (rows := np.flatnonzero(turn.learner)).size:
                self._choose(model, progress, turn, rows)
            yield

    def _choose(self, model: Model, progress: float, turn: Log, rows: Integers) -> None:
        masks = torch.from_numpy(turn.masks[padded(rows)] != 0).to(model.device)
        output = model.output(encoded(turn.states[padded(rows)], self._env, model), masks)
        log_policy = self._objective.behaviour(output, masks, progress)[: len(rows)].cpu()
        is_learner = model is not self._pool.past_model
        played = explored(log_policy, masks[: len(rows)].cpu(), self._objective.exploration(progress) * is_learner)
        actions = sample_actions(played, torch.from_numpy(turn.uniform[rows, None]))[:, None]
        turn.actions[rows] = actions[:, 0].numpy()
        if is_learner:
            turn.log_policy[rows], turn.values[rows] = log_policy.numpy(), output.values[: len(rows)].cpu().numpy()
            turn.importance[rows] = (log_policy.gather(1, actions) - played.gather(1, actions))[:, 0].exp().numpy()

    def _rollout(self, log: Log, model: Model, progress: float) -> Rollout:
        env, objective, device = self._env, self._objective, model.device
        own = slice(None) if log.learner.all() else np.flatnonzero(log.learner)

        def tensor(array: NDArray[Any]) -> Tensor:
            return torch.from_numpy(array[own]).to(device)

        values = tensor(log.values)
        if objective.is_built_in("targets"):
            config = objective.algorithm.config
            returns, extras = tensor(self.games.returns(config.gamma, config.gae_lambda)), dict[str, Tensor]()
            advantages = returns[:, 0] - values[:, 0]
        else:
            games = Trajectories(env, log, objective.exploration(progress), device)
            advantages, by_seat, extras = objective.targets(games, games._places[own])
            returns = by_seat.gather(1, games._seats[own])
        states = log.states[own]
        made = encoded(states, env, model), tensor(log.masks.view(np.bool_)), tensor(log.actions)
        return Rollout(env, states, *made, tensor(log.log_policy), values, advantages, returns, extras)


def sample_actions(log_policy: Tensor, uniform: Tensor) -> Tensor:
    """[n]: an action for each row, from [n, 1] numbers in [0, 1)."""
    cumulative = log_policy.softmax(dim=1).cumsum(dim=1)  # exp is slow on an illegal action's very low number
    if not cumulative[:, -1].isfinite().all():
        raise FloatingPointError("the policy's probabilities are not finite")
    # The first sum at or above a point in (0, total] never belongs to an action of probability zero.
    return (cumulative < (1 - uniform) * cumulative[:, -1:]).sum(dim=1)
