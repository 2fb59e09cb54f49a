"""The training loop: updates until the budget is spent, with the first rank keeping the books."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import safetensors.numpy
import torch

import glt_env

from . import config_file, machine
from .books import Books
from .config import Config, initial_policy, rollout_options, steps_an_update
from .model import Model, OwnNetwork, SuitNetwork
from .policies import TorchPolicy, load_weights
from .ppo import Learner
from .progress import Silence
from .rollout import Collector
from .run_folder import Arrays, Position, RunFolder
from .snapshots import restore, snapshot
from .stopping import StopRequest
from .team import Team, broadcast, connected


def lead(folder: RunFolder, network: Any, progress: Silence, stop: StopRequest) -> None:
    config, (position, arrays) = folder.config(), folder.saved()
    with connected():
        broadcast(json.dumps([str(folder.path), config_file.to_toml(config).decode(), asdict(position)]).encode())
        if position.finished:
            return
        with _learner(config, network, from_init=not arrays) as (learner, team):
            if arrays:
                restore(learner, arrays)
            broadcast(safetensors.numpy.save(snapshot(learner)))
            with Books(folder, config, position, learner, progress) as books:
                _loop(config, position, learner, team, stop, books)


def follow(network: Any, stop: StopRequest) -> Path:
    with connected():
        path, settings, counters = json.loads(broadcast(b""))
        config, position = Config(**config_file.parse(settings.encode())), Position(**counters)
        if not position.finished:
            with _learner(config, network, from_init=False) as (learner, team):
                arrays: Arrays = safetensors.numpy.load(broadcast(b""))
                restore(learner, arrays)
                _loop(config, position, learner, team, stop, None)
    return Path(path)


def rehearse(config: Config, network: Any) -> None:
    """Try a user's network on one position, so that a mistake in it leaves no folder behind."""
    env = glt_env.batch_env(2, **rollout_options(config))
    step = env.reset(seed=0)
    with torch.random.fork_rng(devices=[]):
        TorchPolicy(env, _model(config, env, network, from_init=True)).logits(step.observation, step.action_mask)


def _loop(
    config: Config, position: Position, learner: Learner, team: Team, stop: StopRequest, books: Books | None
) -> None:
    steps = steps_an_update(config)
    began = time.monotonic() - position.seconds
    stop.deferred = True
    while (done := _share_done(config, position, steps)) < 1:
        torch.default_generator.manual_seed(glt_env.derive_seed(config.seed, f"torch {position.update}", team.rank))
        try:
            metrics = learner.update(position.update, done, give_up=lambda: bool(stop))
        except FloatingPointError as error:
            raise FloatingPointError(f"{error} in update {position.update + 1}; the last save is intact") from None
        if metrics is None:
            stop.signal = stop.signal or 0  # another rank was told to stop
            break
        position.update, position.steps = position.update + 1, position.steps + steps
        # One clock for all, or the ranks would disagree about the schedules and the end.
        clock = torch.tensor(0.0 if team.rank else time.monotonic() - began, dtype=torch.float64)
        position.seconds = float(team.total([clock]))
        if books:
            books.record(metrics, done, _share_done(config, position, steps))
    position.finished = done >= 1
    if books:
        books.save()


def _share_done(config: Config, position: Position, steps_an_update: int) -> float:
    if config.steps:
        return position.update / -(-config.steps // steps_an_update)
    return min(position.seconds / (60 * (config.minutes or 0)), 1.0)


@contextmanager
def _learner(config: Config, network: Any, from_init: bool) -> Iterator[tuple[Learner, Team]]:
    machine.keep_freed_memory()
    threads = config.threads or 1
    # A user's module or agent may keep state, and a GPU has threads of its own: those get one shard.
    alone = network is not None or config.device != "cpu" or "py:" in (config.against or "")
    shards = 1 if alone else threads
    with Team(shards, threads // shards, config.rank_timeout) as team, torch.random.fork_rng(devices=[]):
        everyone, first = team.shards * team.ranks, team.rank * team.shards
        envs = [
            glt_env.batch_env(
                len(range(shard, config.games, everyone)), autoreset=False, copy=False, **rollout_options(config)
            )
            for shard in range(first, first + team.shards)
        ]
        envs[0].reset(seed=0)
        envs[0].state()  # a first start compiles here, before the clock runs
        # Made once, so that every shard meets the same opponent even if its file is changing.
        seed = glt_env.derive_seed(config.seed, "opponent", team.rank)
        opponent = config.against and glt_env.make_agent(config.against, envs[0], seed)
        collectors = [
            Collector(env, _reward_scale(env), glt_env.make_agent(opponent, env, seed) if opponent else None)
            for env in envs
        ]
        yield Learner(config, _model(config, envs[0], network, from_init).to(config.device), collectors, team), team


def _reward_scale(env: glt_env.BatchEnv) -> float:
    """Brings a hand's return near the size of 1. One hand of a long game moves the chance of winning less."""
    if env.reward == "win":
        return 0.5 if env.num_hands == 1 else 0.2
    return 10.0


def _model(config: Config, env: glt_env.BatchEnv, network: Any, from_init: bool) -> Model:
    torch.default_generator.manual_seed(glt_env.derive_seed(config.seed, "weights"))
    model = OwnNetwork(env, network(env)) if network else SuitNetwork(env, config.width or 0, config.depth or 0)
    if from_init and config.init is not None:
        load_weights(model, initial_policy(config))
    return model
