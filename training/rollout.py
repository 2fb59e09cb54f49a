"""Playing a batch of games from the deal to the end, and turning them into decisions to learn from."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

import glt_env

from .advantages import lambda_returns
from .config import reads_totals
from .model import Model
from .shaping import WinShaping

ROWS_A_BLOCK = 64


class Decisions(NamedTuple):
    """A row for each real choice. Forced moves never reach the network."""

    encoded: Tensor
    masks: Tensor
    actions: Tensor
    log_probabilities: Tensor
    advantages: Tensor
    returns: Tensor
    """[n, players], from the mover on."""

    def take(self, rows: Tensor) -> "Decisions":
        return Decisions(*(column.index_select(0, rows) for column in self))


class Collector:
    """One thread's games. With an opponent, the network takes one seat in each game, and the seats take turns."""

    def __init__(self, env: Any, reward_scale: float, opponent: glt_env.Agent | None = None) -> None:
        self._env, self._reward_scale, self.opponent = env, reward_scale, opponent

    @torch.no_grad()
    def collect(
        self, model: Model, seed: int, gamma: float, gae_lambda: float, give_up: Callable[[], bool]
    ) -> Decisions | None:
        """All that happens follows from the seed and the weights. Returns None once `give_up` says so."""
        env, device, players = self._env, next(model.parameters()).device, self._env.num_players
        random = np.random.default_rng(glt_env.derive_seed(seed, "choices"))
        seats = (np.arange(len(env)) + random.integers(players)) % players
        if self.opponent:
            self.opponent.reseed(glt_env.derive_seed(seed, "opponent"))
        step, turns, chosen = env.reset(seed=glt_env.derive_seed(seed, "deals")), [], []
        shaping = WinShaping(env) if reads_totals(env.options) else None
        while not step.done.all():
            if give_up():
                return None
            actions, deciding = step.action_mask.argmax(axis=1), np.count_nonzero(step.action_mask, axis=1) > 1
            if self.opponent:
                theirs = deciding & (step.player != seats)
                actions[theirs] = self.opponent.act_batch(step.observation[theirs], step.action_mask[theirs])
                deciding &= ~theirs
            values, movers = np.zeros((len(env), players), np.float32), step.player.copy()
            if (games := np.flatnonzero(deciding)).size:
                rows = padded(games)
                masks = torch.from_numpy(step.action_mask[rows]).to(device)
                encoded = model.encode(_tensor(env.state()[rows], device))
                log_policy, own_values = (output[: len(games)].cpu() for output in model.judge(encoded, masks))
                cards = _sample(log_policy, torch.from_numpy(random.random((len(games), 1), np.float32)))
                actions[games] = cards[:, 0].numpy()
                values[games[:, None], _from_mover(movers[games], players)] = own_values.numpy()
                chosen.append(
                    (encoded[: len(games)], masks[: len(games)], cards[:, 0], log_policy.gather(1, cards)[:, 0])
                )
            step = env.step(actions, skip_forced=True)
            rewards = step.rewards + shaping.bonus(step) if shaping else step.rewards
            turns.append((rewards / np.float32(self._reward_scale), values, deciding, movers))
        return _decisions(turns, chosen, gamma, gae_lambda, device)


def _decisions(turns: list[Any], chosen: list[Any], gamma: float, gae_lambda: float, device: torch.device) -> Decisions:
    rewards, values, decided, movers = map(np.stack, zip(*turns, strict=True))
    returns = lambda_returns(rewards, values, decided, gamma, gae_lambda)[decided]
    order = _from_mover(movers[decided], rewards.shape[2])
    returns, values = np.take_along_axis(returns, order, 1), np.take_along_axis(values[decided], order, 1)
    encoded, masks, actions, log_probabilities = (torch.cat(column).to(device) for column in zip(*chosen, strict=True))
    advantages = _tensor(returns[:, 0] - values[:, 0], device)
    return Decisions(encoded, masks, actions, log_probabilities, advantages, _tensor(returns, device))


def padded(rows: NDArray[np.int64]) -> NDArray[np.int64]:
    """The rows, with the first repeated up to a round number, so that the network meets few shapes."""
    return np.concatenate([rows, np.full(-len(rows) % ROWS_A_BLOCK, rows[0])])


def _sample(log_policy: Tensor, uniform: Tensor) -> Tensor:
    ladder = log_policy.exp().cumsum(dim=1)
    if not ladder[:, -1].isfinite().all():
        raise FloatingPointError("the policy's probabilities are not finite")
    # The first rung at or above a point in (0, top] is never a card of probability zero.
    return (ladder < (1 - uniform) * ladder[:, -1:]).sum(dim=1, keepdim=True)


def _from_mover(movers: NDArray[np.int64], players: int) -> NDArray[np.int64]:
    return (movers[:, None] + np.arange(players)) % players


def _tensor(array: NDArray[Any], device: torch.device) -> Tensor:
    return torch.from_numpy(array).to(device)
