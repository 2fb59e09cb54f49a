"""Imitation, or behaviour cloning (Pomerleau, 1988): learning from the games of a teacher, recorded or played now."""

import json
from concurrent.futures import CancelledError
from functools import lru_cache
from pathlib import Path
from threading import Event

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

import glt_env

from ..compiled.games import Games
from ..compiled.loss_kernels import SMOOTHING
from ..compiled.recorded import RecordedHands
from ..config.agents import record_files
from ..config.games import rollout_env
from ..config.settings import Config
from ..networks.model import Model, Output
from .algorithm import Algorithm, Metrics
from .batch import Batch, Rollout, encoded, observation_size, unpacked
from .opponents import ask
from .returns import reward_divisor

GAMES_KEPT_ASIDE = 256
"""Of an agent's."""


class Imitation(Algorithm):
    """The cross-entropy to the teacher's action, and a critic of the teacher's play for self-play to go on from."""

    def loss(self, batch: Batch, output: Output) -> tuple[Tensor, Metrics]:
        imitation_loss = -batch.played(output.log_policy).mean()
        to_uniform = -((output.log_policy * batch.masks).sum(dim=1) / batch.masks.sum(dim=1)).mean()
        value_loss = (output.values - batch.returns).square().mean()
        loss = imitation_loss.lerp(to_uniform, SMOOTHING) + self.config.value_weight * value_loss
        return loss, {"imitation_loss": imitation_loss, "value_loss": value_loss}


class Pupil:
    """One worker's share of a teacher's games. It stands in for a `Collector`."""

    def __init__(
        self, env: glt_env.BatchEnv, teacher: RecordedHands | glt_env.Agent, reward_scale: float, hand_cycle: int
    ) -> None:
        self._env, self._teacher, self._hand_cycle = env, teacher, hand_cycle
        self.games = Games(env, reward_divisor(env, reward_scale))

    def collect(self, model: Model, progress: float, seed: int, cancelled: Event) -> Rollout | None:
        if isinstance(self._teacher, RecordedHands):
            self.games.replay(self._teacher, np.random.default_rng(seed).choice(self._teacher.to_learn, len(self._env)))
        else:
            self._watch(self._teacher, self.games, seed, cancelled)
        log = self.games.rows()
        returns, unused = self.games.returns(gamma=1.0, gae_lambda=1.0), np.zeros(len(log.actions), np.float32)
        arrays = log.masks.view(np.bool_), log.actions, np.zeros_like(log.log_policy), log.values, unused, returns
        masks, actions, log_policy, values, advantages, targets = (
            torch.from_numpy(each).to(model.device) for each in arrays
        )
        states = encoded(log.states, self._env, model)
        rollout = Rollout(self._env, log.states, states, masks, actions, log_policy, values, advantages, targets, {})
        return rollout if len(actions) else None

    def kept_aside(self, seed: int) -> tuple[NDArray[np.int8], NDArray[np.int8], NDArray[np.int64]]:
        """The observations, masks and actions of the teacher's choices on deals that are never learned from."""
        teacher = self._teacher
        number = len(teacher.kept_aside) if isinstance(teacher, RecordedHands) else GAMES_KEPT_ASIDE
        games = Games(glt_env.batch_env(number, **self._env.options), 1.0)
        if isinstance(teacher, RecordedHands):
            games.replay(teacher, teacher.kept_aside)
        else:
            self._watch(teacher, games, seed, Event())
        log = games.rows()
        return unpacked(log.states, self._env)[:, : observation_size(self._env)].numpy().copy(), log.masks, log.actions

    def _watch(self, teacher: glt_env.Agent, games: Games, seed: int, cancelled: Event) -> None:
        games.deal(seed, self._hand_cycle)
        teacher.reseed(glt_env.derive_seed(seed, "teacher"))
        for turn in games.turns():
            if cancelled.is_set():
                raise CancelledError
            turn.actions[:] = ask(teacher, self._env, turn.states, turn.masks)


def recorded_hands(config: Config) -> RecordedHands | None:
    """Those that the run imitates. They are read once for all its workers, and again if a file has changed."""
    files = tuple((file, file.stat().st_mtime_ns, file.stat().st_size) for file in record_files(config))
    env = rollout_env(config)
    return _read(files, json.dumps(env.options), env.rules_digest) if files else None


@lru_cache(maxsize=1)
def _read(files: tuple[tuple[Path, int, int], ...], options: str, rules_digest: str | None) -> RecordedHands:
    return RecordedHands([file for file, *_ in files], glt_env.batch_env(1, **json.loads(options)))
