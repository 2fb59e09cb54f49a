"""Getting every rank ready for the loop. The main rank sends the others the settings and the state."""

import json
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path

import safetensors.numpy
import torch

import glt_env

from ..config.files import parse, to_toml
from ..config.settings import Config
from ..parallel import hardware
from ..parallel.ranks import Ranks
from ..parallel.workers import WorkerGroup
from .budget import Budget
from .checkpointer import Checkpointer
from .folder import RunFolder
from .logger import Logger
from .loop import MainRank, run_updates
from .method import Method, warn
from .monitor import Monitor
from .saves import Counters, Save
from .setup import make_model, make_opponents
from .signals import StopSignals
from .trainer import Trainer


def run_main_rank(
    folder: RunFolder, save: Save, method: Method, ranks: Ranks, signals: StopSignals, show: bool
) -> Counters:
    config, counters = folder.config, save.counters
    budget = Budget(config)
    if not counters.finished:
        opponents = make_opponents(config, method, ranks.rank)
        counters = _on_this_machine(counters, ranks, opponents)
    ranks.broadcast(json.dumps([str(folder.path), to_toml(config, folder.labels).decode(), asdict(counters)]).encode())
    if counters.finished:
        return counters
    counters = replace(counters, finished=budget.progress(counters) == 1)

    with _trainer(config, method, opponents, counters, ranks, from_init=not save.arrays) as trainer:
        if save.arrays:
            trainer.load_state(save.arrays)
        monitor = Monitor(config, method.agents, trainer)
        if ranks.size > 1:
            ranks.broadcast(safetensors.numpy.save(trainer.state()))
        ranks.wait_for_all()
        ranks.set_timeout(config.rank_timeout)
        with (
            signals.catching(signal.SIGINT),
            Logger(folder, config, counters, show) as logger,
            Checkpointer(folder, config, trainer, counters, signals) as checkpointer,
        ):
            main = MainRank(monitor, logger, checkpointer, signals)
            counters = run_updates(trainer, method, budget, counters, ranks, main)
    ranks.wait_for_all()
    return counters


def run_other_rank(method: Method, ranks: Ranks) -> Path:
    """It touches no file of the run, and returns the main rank's folder once that is saved."""
    path, config_text, counted = json.loads(ranks.broadcast(b""))
    settings, labels = parse(config_text.encode())
    config, counters = Config(**settings), Counters(**counted)
    if counters.finished:
        return Path(path)
    budget = Budget(config)
    counters = replace(counters, finished=budget.progress(counters) == 1)
    method = method.for_run(config, labels, f"rank {ranks.rank}")

    opponents = make_opponents(config, method, ranks.rank)
    with _trainer(config, method, opponents, counters, ranks, from_init=False) as trainer:
        trainer.load_state(safetensors.numpy.load(ranks.broadcast(b"")))
        ranks.wait_for_all()
        ranks.set_timeout(config.rank_timeout)
        run_updates(trainer, method, budget, counters, ranks, None)
    ranks.wait_for_all()
    return Path(path)


def _on_this_machine(counters: Counters, ranks: Ranks, opponents: dict[str, glt_env.Agent]) -> Counters:
    """Note what an exact resume depends on besides the config, and warn if it has changed since the last save."""
    checksums = ",".join(filter(None, (getattr(agent, "sha256", None) for agent in opponents.values()))) or None
    if counters.update and counters.ranks != ranks.size:
        warn("the number of ranks has changed since the last save, so this resume is not exact")
    if counters.update and counters.opponent_sha256 != checksums:
        warn("an opponent's policy file has changed since the last save, so this resume is not exact")
    one_worker = counters.one_worker or not all(agent.thread_safe for agent in opponents.values())
    return replace(counters, ranks=ranks.size, opponent_sha256=checksums, one_worker=one_worker)


@contextmanager
def _trainer(
    config: Config,
    method: Method,
    opponents: dict[str, glt_env.Agent],
    counters: Counters,
    ranks: Ranks,
    from_init: bool,
) -> Iterator[Trainer]:
    hardware.keep_freed_memory()
    threads = config.threads or 1
    local = 1 if counters.one_worker or config.device != "cpu" else threads  # a GPU has threads of its own
    with WorkerGroup(ranks, local, threads // local) as workers, torch.random.fork_rng(devices=[]):
        yield Trainer(config, method, make_model(config, method, from_init), opponents, workers)
