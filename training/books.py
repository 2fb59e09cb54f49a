"""What the first rank does after each update: measure, log, show and save."""

import sys
import time
from typing import Any

import numpy as np

import glt_env

from . import machine
from .config import Config, rollout_options
from .policies import TorchPolicy
from .ppo import Learner
from .progress import Silence
from .run_folder import Position, RunFolder
from .snapshots import policy_weights, snapshot

SECONDS_A_SAVE = 15
CHECKPOINTS_A_RUN = 10
MONITOR_HANDS = 512
MONITOR_EVERY = 32
"""Updates between readings of strength. Before the first of those, there is one at each power of two."""


class Books:
    def __init__(
        self, folder: RunFolder, config: Config, position: Position, learner: Learner, progress: Silence
    ) -> None:
        self._folder, self._config, self._position = folder, config, position
        self._learner, self._progress = learner, progress
        self._monitor_hands = min(MONITOR_HANDS, config.games)
        self._tensorboard: Any = None

    def __enter__(self) -> "Books":
        position = self._position
        setting = (machine.ranks(), self._learner.opponent_sha256)
        if position.update and (position.ranks, position.opponent_sha256) != setting:
            changed = "number of ranks" if position.ranks != machine.ranks() else "opponent's policy file"
            print(
                f"warning: the {changed} has changed since the last save, so this resume is not exact", file=sys.stderr
            )
        position.ranks, position.opponent_sha256 = setting
        self._folder.rewind(position)
        if self._config.tensorboard:
            from torch.utils.tensorboard import SummaryWriter

            self._tensorboard = SummaryWriter(str(self._folder.path / "tensorboard"), purge_step=position.steps + 1)
        self._progress.begin(self._config, self._folder.path, position.steps)
        self._strength(hands=1)  # a first start compiles here, before the clock runs
        self._saved_at, self._logged_steps = time.monotonic(), position.steps
        return self

    def __exit__(self, *error: object) -> None:
        self._progress.end()
        if self._tensorboard:
            self._tensorboard.close()

    def record(self, metrics: dict[str, float], done_before: float, done: float) -> None:
        position, every = self._position, self._config.save_every
        due = done == 1 or position.update % MONITOR_EVERY == 0 or position.update.bit_count() == 1
        counters = {"update": position.update, "steps": position.steps, "seconds": round(position.seconds, 3)}
        row = counters | metrics | {"margin_vs_heuristic": self._strength(self._monitor_hands) if due else None}
        self._folder.log(row)
        self._progress.update(row | {"seconds": position.seconds}, done)
        if self._tensorboard:
            for name in row.keys() - counters.keys():
                if row[name] is not None:
                    self._tensorboard.add_scalar(name, row[name], position.steps)
        if every:
            keep = position.steps // every > self._logged_steps // every
        else:
            keep = int(done * CHECKPOINTS_A_RUN) > int(done_before * CHECKPOINTS_A_RUN)
        self._logged_steps = position.steps
        if keep:
            self._folder.keep(self._policy())
        if keep or time.monotonic() - self._saved_at > SECONDS_A_SAVE:
            self.save()

    def save(self) -> None:
        self._folder.save(self._position, snapshot(self._learner), self._policy())
        self._saved_at = time.monotonic()

    def _policy(self) -> glt_env.PolicyFile:
        weights = policy_weights(self._learner)
        if not all(np.isfinite(array).all() for array in weights.values()):
            raise FloatingPointError("the weights are not finite; the last save is intact")
        architecture = self._learner.model.architecture
        return glt_env.PolicyFile(weights, self._config.game_options(), architecture, self._position.steps)

    def _strength(self, hands: int) -> float:
        """The margin against `heuristic`, always on the same deals, which neither training nor evaluation uses."""
        env = glt_env.batch_env(1, **rollout_options(self._config))
        policy, seed = TorchPolicy(env, self._learner.model), glt_env.derive_seed(self._config.seed, "monitor")
        self._policy()  # weights that are not finite are the trainer's error, not the evaluator's
        return glt_env.evaluate(policy, "heuristic", -(-hands // env.num_hands), seed, **env.options).margin
