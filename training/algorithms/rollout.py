"""Playing a batch of games from the deal to the end, and turning them into decisions to learn from."""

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
from ..networks.model import ILLEGAL, Model, padded
from .batch import Decisions, Rollout
from .objective import Objective
from .opponents import OpponentPool
from .returns import Floats, WinShaping, reward_divisor
from .trajectories import Trajectories

Integers = NDArray[np.int64]
Start = tuple[int, list[dict[str, int]] | None]
"""The seed and the options that deal a rollout's games."""


class Choices(NamedTuple):
    """A network's choices in some of the games, at one step."""

    encoded: Tensor
    masks: Tensor
    actions: Tensor
    log_policy: Tensor
    values: Tensor
    explored: Tensor
    """`log_policy` with exploration mixed in. Without any it has no rows."""


class BatchStep(NamedTuple):
    """Each field has a row for each game."""

    movers: Integers
    had_choice: NDArray[np.bool_]
    learner_chose: NDArray[np.bool_]
    actions: Integers
    rewards: Floats


class Collector:
    """One worker's games. Beside an opponent the learner takes one seat or team in a game, and these take turns.

    Args:
        hand_cycle: how many kinds of hand there are to deal in equal shares.
    """

    def __init__(
        self, env: glt_env.BatchEnv, pool: OpponentPool, objective: Objective, reward_scale: float, hand_cycle: int = 1
    ) -> None:
        self._env, self._pool, self._objective = env, pool, objective
        self._reward_scale, self._hand_cycle = reward_scale, hand_cycle
        self._divisor = np.float32(reward_divisor(env, reward_scale))
        self.moves = 0
        """The players' moves in the last rollout, forced ones included."""

    @torch.no_grad()
    def collect(self, model: Model, progress: float, seed: int, cancelled: Event) -> Rollout | None:
        """All that happens follows from the seed and the weights. Returns None if the learner never had a choice."""
        env, random = self._env, np.random.default_rng(glt_env.derive_seed(seed, "choices"))
        teams = len(env.teams)  # partners sit that many seats apart
        own_team = (np.arange(len(env)) + random.integers(env.num_players)) % teams
        lineup, start = self._pool.draw(len(env), seed), self._start(seed, random)
        shaping = WinShaping(env, self._reward_scale) if reads_totals(env.options) else None
        step, steps, choices, self.moves = env.reset(*start), [], [], 0
        while not step.done.all():
            if cancelled.is_set():
                raise CancelledError
            movers, actions = step.player.copy(), step.action_mask.argmax(axis=1).astype(np.int64)
            has_choice = np.count_nonzero(step.action_mask, axis=1) > 1
            learners = has_choice & (lineup[SELF] | (movers % teams == own_team))
            opponents = has_choice & ~learners
            for name, agent in self._pool.agents.items():
                if (games := opponents & lineup[name]).any():
                    with naming_errors(f"the agent {agent.name}"):
                        chosen = agent.act_batch(step.observation[games], step.action_mask[games])
                        actions[games] = np.asarray(chosen).astype(np.int64, casting="same_kind").reshape(games.sum())
            if self._pool.past_model is not None and (games := opponents & lineup[PAST]).any():
                actions[games] = self._choose(self._pool.past_model, progress, step, games, random).actions.numpy()
            if learners.any():
                choices.append(self._choose(model, progress, step, learners, random))
                actions[learners] = choices[-1].actions.numpy()
            step = env.step(actions, skip_forced=True)
            self.moves += int(step.moves.sum())
            rewards = step.rewards + shaping.bonus(step) if shaping else step.rewards
            steps.append(BatchStep(movers, has_choice, learners, actions, rewards / self._divisor))
        return self._rollout(steps, choices, start, model.device) if choices else None

    def _start(self, seed: int, random: np.random.Generator) -> Start:
        deals, games, cycle = glt_env.derive_seed(seed, "deals"), len(self._env), self._hand_cycle
        if cycle == 1:
            return deals, None
        numbers = (random.permutation(games) + random.integers(cycle)) % cycle
        return deals, [{"hand": number} for number in numbers.tolist()]

    def _choose(
        self, model: Model, progress: float, step: glt_env.Step, games: NDArray[np.bool_], random: np.random.Generator
    ) -> Choices:
        count, rows = np.count_nonzero(games), padded(np.flatnonzero(games))
        masks = torch.from_numpy(step.action_mask[rows] != 0).to(model.device)
        encoded = model.encode(torch.from_numpy(self._env.state()[rows]).to(model.device))
        output = model.output(encoded, masks)
        played = log_policy = self._objective.behaviour(output, masks, progress)[:count].cpu()
        if model is not self._pool.past_model and (share := self._objective.exploration(progress)):
            legal = masks[:count].cpu()
            played = (
                log_policy.softmax(dim=1).lerp(legal / legal.sum(dim=1, keepdim=True), share).log().clamp(min=ILLEGAL)
            )
        actions = sample_actions(played, torch.from_numpy(random.random((count, 1), np.float32)))
        explored = played[:0] if played is log_policy else played
        return Choices(encoded[:count], masks[:count], actions, log_policy, output.values[:count].cpu(), explored)

    def _rollout(self, steps: list[BatchStep], choices: list[Choices], start: Start, device: torch.device) -> Rollout:
        history = BatchStep(*map(np.stack, zip(*steps, strict=True)))  # [steps, games, ...]
        made = Choices(*(torch.cat(parts).to(device) for parts in zip(*choices, strict=True)))  # [decisions, ...]
        env, chose = self._env, history.had_choice

        def tensor(array: NDArray[np.generic]) -> Tensor:
            return torch.from_numpy(array).to(device)

        # A hand's first move can be forced. It is no turn, so whatever it pays goes to the turn before.
        turn_of = chose.cumsum(axis=0) - 1
        turns, places = int(turn_of.max()) + 1, turn_of * len(env) + np.arange(len(env))
        rewards = np.zeros((turns * len(env), env.num_players), np.float32)
        step, game, seat = np.unravel_index(np.flatnonzero(history.rewards != 0), history.rewards.shape)
        is_kept = turn_of[step, game] >= 0
        np.add.at(rewards, (places[step, game], seat), history.rewards[step, game, seat] * is_kept)

        clockwise = (np.arange(env.num_players)[:, None] + np.arange(env.num_players)) % env.num_players
        seats = tensor(clockwise.take(history.movers[chose], axis=0))
        is_learner, replay = history.learner_chose[chose], partial(self._replay, steps, start, device)
        learners = tensor(np.flatnonzero(is_learner))
        played = made.explored if len(made.explored) else made.log_policy
        decisions = Decisions(env, tensor(places[chose]), turns, seats, learners, played, replay)
        own_places, own_seats = decisions.places.index_select(0, learners), seats.index_select(0, learners)
        taken = made.actions[:, None]
        log_ratio = (made.log_policy.gather(1, taken) - played.gather(1, taken))[:, 0]
        fields = {
            "valid": decisions.by_turn(tensor(np.ones_like(is_learner))),
            "learner": decisions.by_turn(tensor(is_learner)),
            "players": decisions.by_turn(seats[:, 0]),
            "actions": decisions.by_turn(tensor(history.actions[chose])),
            "values": decisions.by_turn(torch.empty_like(made.values).scatter_(1, own_seats, made.values), learners),
            "rewards": tensor(rewards).unflatten(0, (turns, -1)),
            "importance": decisions.by_turn(log_ratio, learners).exp(),
        }
        advantages, returns, extras = self._objective.targets(Trajectories(decisions, fields), own_places)
        inputs = made.encoded, made.masks, made.actions, made.log_policy, made.values
        return Rollout(decisions, *inputs, advantages, returns.gather(1, own_seats), extras)

    def _replay(self, steps: list[BatchStep], start: Start, device: torch.device) -> tuple[Tensor, Tensor]:
        shown, states, masks = self._env.reset(*start), [], []
        for step in steps:
            states.append(self._env.state()[step.had_choice])
            masks.append(shown.action_mask[step.had_choice] != 0)
            shown = self._env.step(step.actions, skip_forced=True)
        return torch.from_numpy(np.concatenate(states)).to(device), torch.from_numpy(np.concatenate(masks)).to(device)


def sample_actions(log_policy: Tensor, uniform: Tensor) -> Tensor:
    """[n]: an action for each row, from [n, 1] numbers in [0, 1)."""
    cumulative = log_policy.softmax(dim=1).cumsum(dim=1)  # exp is slow on an illegal action's very low number
    if not cumulative[:, -1].isfinite().all():
        raise FloatingPointError("the policy's probabilities are not finite")
    # The first sum at or above a point in (0, total] never belongs to an action of probability zero.
    return (cumulative < (1 - uniform) * cumulative[:, -1:]).sum(dim=1)
