"""Playing a batch of games from the deal to the end, and turning them into decisions to learn from."""

from collections.abc import Callable
from concurrent.futures import CancelledError
from functools import partial
from threading import Event
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

import glt_env

from ..config.games import reads_totals
from ..config.settings import PAST, SELF
from ..hooks import naming_errors
from ..networks.model import Model, Output, padded
from .batch import Rollout
from .opponents import OpponentPool
from .returns import Floats, WinShaping, lambda_returns

Integers = NDArray[np.int64]
Behaviour = Callable[[Output, Tensor], Tensor]
"""From the network's output and the masks to the log-probabilities to play with."""


class Choices(NamedTuple):
    """A network's choices in some of the games, at one turn."""

    encoded: Tensor
    masks: Tensor
    cards: Tensor
    log_policy: Tensor
    values: Tensor


class Turn(NamedTuple):
    """One step of the whole batch. Each field has a row for each game."""

    movers: Integers
    learner_chose: NDArray[np.bool_]
    cards: Integers
    rewards: Floats


class Collector:
    """One worker's games. Beside an opponent the learner takes one seat in a game, and the seats take turns."""

    def __init__(
        self, env: glt_env.BatchEnv, pool: OpponentPool, reward_scale: float, gamma: float, gae_lambda: float
    ) -> None:
        self._env, self._pool = env, pool
        self._reward_scale, self._gamma, self._gae_lambda = np.float32(reward_scale), gamma, gae_lambda

    @torch.no_grad()
    def collect(self, model: Model, behaviour: Behaviour, seed: int, cancelled: Event) -> Rollout | None:
        """All that happens follows from the seed and the weights. Returns None if the learner never had a choice."""
        env, deals = self._env, glt_env.derive_seed(seed, "deals")
        random = np.random.default_rng(glt_env.derive_seed(seed, "choices"))
        seats = (np.arange(len(env)) + random.integers(env.num_players)) % env.num_players
        lineup = self._pool.draw(len(env), seed)
        shaping = WinShaping(env) if reads_totals(env.options) else None
        step, turns, choices = env.reset(seed=deals), [], []
        while not step.done.all():
            if cancelled.is_set():
                raise CancelledError
            movers, cards = step.player.copy(), step.action_mask.argmax(axis=1).astype(np.int64)
            has_choice = np.count_nonzero(step.action_mask, axis=1) > 1
            learners = has_choice & (lineup[SELF] | (movers == seats))
            opponents = has_choice & ~learners
            for name, agent in self._pool.agents.items():
                if (games := opponents & lineup[name]).any():
                    with naming_errors(f"the agent {agent.name}"):
                        chosen = agent.act_batch(step.observation[games], step.action_mask[games])
                        cards[games] = np.asarray(chosen).astype(np.int64, casting="same_kind").reshape(games.sum())
            if self._pool.past_model is not None and (games := opponents & lineup[PAST]).any():
                cards[games] = self._choose(self._pool.past_model, behaviour, step, games, random).cards.numpy()
            if learners.any():
                choices.append(self._choose(model, behaviour, step, learners, random))
                cards[learners] = choices[-1].cards.numpy()
            step = env.step(cards, skip_forced=True)
            rewards = step.rewards + shaping.bonus(step) if shaping else step.rewards
            turns.append(Turn(movers, learners, cards, rewards / self._reward_scale))
        return self._rollout(turns, choices, deals, model.device) if choices else None

    def _choose(
        self,
        model: Model,
        behaviour: Behaviour,
        step: glt_env.Step,
        games: NDArray[np.bool_],
        random: np.random.Generator,
    ) -> Choices:
        count, rows = np.count_nonzero(games), padded(np.flatnonzero(games))
        masks = torch.from_numpy(step.action_mask[rows] != 0).to(model.device)
        encoded = model.encode(torch.from_numpy(self._env.state()[rows]).to(model.device))
        output = model.output(encoded, masks)
        log_policy = behaviour(output, masks)[:count].cpu()
        cards = sample_cards(log_policy, torch.from_numpy(random.random((count, 1), np.float32)))
        return Choices(encoded[:count], masks[:count], cards, log_policy, output.values[:count].cpu())

    def _rollout(self, turns: list[Turn], choices: list[Choices], deals: int, device: torch.device) -> Rollout:
        history = Turn(*map(np.stack, zip(*turns, strict=True)))  # [turns, games, ...]
        made = Choices(*map(torch.cat, zip(*choices, strict=True)))  # [decisions, ...]
        players = self._env.num_players
        turn, game = np.nonzero(history.learner_chose)
        from_mover = (history.movers[turn, game, None] + np.arange(players)) % players
        places = turn[:, None], game[:, None], from_mover

        values = np.zeros_like(history.rewards)
        values[places] = made.values.numpy()
        all_returns = lambda_returns(history.rewards, values, history.learner_chose, self._gamma, self._gae_lambda)
        returns = torch.from_numpy(all_returns[places])
        return Rollout(
            encoded=made.encoded,
            masks=made.masks,
            actions=made.cards.to(device),
            log_policy=made.log_policy.to(device),
            advantages=(returns[:, 0] - made.values[:, 0]).to(device),
            returns=returns.to(device),
            observation_size=max(field.slice.stop for field in self._env.observation_fields.values()),
            replay_states=partial(self._replay_states, turns, deals, device),
        )

    def _replay_states(self, turns: list[Turn], deals: int, device: torch.device) -> Tensor:
        self._env.reset(seed=deals)
        states = []
        for turn in turns:
            states.append(self._env.state()[turn.learner_chose])
            self._env.step(turn.cards, skip_forced=True)
        return torch.from_numpy(np.concatenate(states)).to(device)


def sample_cards(log_policy: Tensor, uniform: Tensor) -> Tensor:
    """[n]: a card for each row, from [n, 1] numbers in [0, 1)."""
    cumulative = log_policy.exp().cumsum(dim=1)
    if not cumulative[:, -1].isfinite().all():
        raise FloatingPointError("the policy's probabilities are not finite")
    # The first sum at or above a point in (0, total] never belongs to a card of probability zero.
    return (cumulative < (1 - uniform) * cumulative[:, -1:]).sum(dim=1)
