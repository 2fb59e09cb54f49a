"""One rank's part in a run: its network, algorithm, games and optimiser."""

import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import numpy as np
import safetensors.numpy
import torch
from torch import Tensor

import glt_env

from ..algorithms.algorithm import Algorithm
from ..algorithms.batch import Rollout
from ..algorithms.dmc import DMC
from ..algorithms.mmd import MMD
from ..algorithms.objective import Objective
from ..algorithms.opponents import OpponentPool, PastPolicies
from ..algorithms.ppo import PPO
from ..algorithms.returns import reward_scale
from ..algorithms.rollout import Collector
from ..config.agents import agent_source, opponent_agents, opponent_shares
from ..config.games import rollout_env
from ..config.resolving import initial_policy
from ..config.settings import PAST, Config
from ..hooks import label_of, naming_errors, short_name
from ..networks.model import Model
from ..networks.own import OwnModel
from ..networks.standard import STANDARD_MODELS, standard_model_of
from ..networks.weights import Arrays, load_weights, to_arrays, to_tensors
from ..optimisation.learner import Learner
from ..parallel import hardware
from ..parallel.ranks import Ranks
from ..parallel.workers import WorkerGroup
from ..terminal import warn
from .method import Method
from .saves import Counters, Save

ALGORITHMS: dict[str, type[Algorithm]] = {"ppo": PPO, "mmd": MMD, "dmc": DMC}
ALGORITHM_PREFIX, PAST_PREFIX, BUFFER_PREFIX = "algorithm.", "past.", "buffer."


@contextmanager
def set_up(config: Config, method: Method, save: Save, ranks: Ranks) -> Iterator[tuple["Trainer", Counters]]:
    """A trainer on each rank, all of them in the state of the main rank's save."""
    # Each opponent is made once, so that every worker meets the same one even if its file is changing.
    env, seed = rollout_env(config), glt_env.derive_seed(config.seed, "opponent", ranks.rank)
    opponents = {
        name: glt_env.make_agent(agent_source(name, method.agents), env, seed) for name in opponent_agents(config)
    }
    counters = Counters(**ranks.share(asdict(_on_this_machine(save.counters, method, opponents, ranks))))
    hardware.keep_freed_memory()
    threads = config.threads or 1
    local = 1 if counters.one_worker or config.device != "cpu" else threads  # a GPU has threads of its own
    with WorkerGroup(ranks, local, threads // local) as workers, torch.random.fork_rng(devices=[]):
        model = make_model(config, method, from_init=ranks.is_main and not save.arrays)
        trainer = Trainer(config, method, model, opponents, workers)
        if save.arrays:
            trainer.load_state(save.arrays)
        if ranks.size > 1:
            state = _from_main_rank(ranks, trainer.state())
            if not ranks.is_main:
                trainer.load_state(state)
        yield trainer, counters.checked_against(config)


def _on_this_machine(counters: Counters, method: Method, opponents: dict[str, glt_env.Agent], ranks: Ranks) -> Counters:
    """Note what an exact resume depends on besides the config, and warn if it has changed since the last save."""
    checksums = ",".join(filter(None, (getattr(agent, "sha256", None) for agent in opponents.values()))) or None
    if counters.update and counters.ranks != ranks.size:
        warn("the number of ranks has changed since the last save, so this resume is not exact")
    if counters.update and counters.opponent_sha256 != checksums:
        warn("an opponent's policy file has changed since the last save, so this resume is not exact")
    thread_safe = method.thread_safe and all(agent.thread_safe for agent in opponents.values())
    one_worker = counters.one_worker or not thread_safe
    return replace(counters, ranks=ranks.size, opponent_sha256=checksums, one_worker=one_worker)


def make_model(config: Config, method: Method, from_init: bool) -> Model:
    env = rollout_env(config)
    torch.default_generator.manual_seed(glt_env.derive_seed(config.seed, "weights"))
    if method.network is not None:
        name = short_name(label_of(method.network))
        with naming_errors(f"the network {name}"):
            module = method.network(env)
        model = standard_model_of(module) or OwnModel(env, module, name)
    elif config.network in STANDARD_MODELS:
        model = STANDARD_MODELS[config.network](env, config.width or 0, config.depth or 0)
    else:
        raise ValueError(f"this release has no standard network {config.network!r}; it may need a newer glt-env")
    if from_init and config.init is not None:
        load_weights(model, initial_policy(config))
    return model.to(hardware.own_device(config.device))


class Trainer:
    def __init__(
        self, config: Config, method: Method, model: Model, opponents: dict[str, glt_env.Agent], workers: WorkerGroup
    ) -> None:
        self.config, self.method, self.model, self._workers = config, method, model, workers
        self._algorithm_name = f"the algorithm {short_name(method.labels(config)['algorithm'])}"
        with naming_errors(self._algorithm_name):
            chosen = method.algorithm or ALGORITHMS[config.algorithm]
            self.algorithm: Algorithm = chosen() if inspect.isclass(chosen) else chosen
        self._objective = Objective(self.algorithm, self._algorithm_name, method.loss)
        self.learner = Learner(config, model, self._objective, workers)
        self.algorithm.config, self.algorithm.model = config, model
        with naming_errors(self._algorithm_name):
            self.algorithm.start()

        model.warm_up()
        self._past = PastPolicies()
        self._collectors = [self._collector(worker, opponents) for worker in workers.own]
        self._remember_policy(0)

    def collect(self, update: int, progress: float) -> list[Rollout | None]:
        """Play this rank's games of an update."""
        self.seed_torch(update)
        self.model.eval()
        behaviour, cancelled = partial(self._objective.behaviour, progress), self._workers.cancelled
        return self._workers.run(
            partial(collector.collect, self.model, behaviour, seed, cancelled)
            for collector, seed in zip(self._collectors, self.seeds(update), strict=True)
        )

    def finish_update(self, metrics: dict[str, float], update: int, progress: float) -> None:
        self._share_buffers()
        with naming_errors(self._algorithm_name):
            self.algorithm.after_update(dict(metrics), progress)
        self._remember_policy(update + 1)

    def seed_torch(self, update: int) -> None:
        """For dropout, and any other chance in a user's code."""
        seed = glt_env.derive_seed(self.config.seed, f"torch {update}", self._workers.ranks.rank)
        if self.model.device.type == "cpu":
            torch.default_generator.manual_seed(seed)
        else:
            torch.manual_seed(seed)

    def state(self) -> Arrays:
        """A copy of all that the next update depends on."""
        with naming_errors(self._algorithm_name):
            own_state = self.algorithm.state_dict()
        if not all(isinstance(name, str) and isinstance(value, Tensor) for name, value in own_state.items()):
            raise ValueError(f"{self._algorithm_name}: state_dict must return a dict from names to tensors")
        return (
            to_arrays(self._tensors())
            | {ALGORITHM_PREFIX + name: array for name, array in to_arrays(own_state).items()}
            | {PAST_PREFIX + name: array for name, array in self._past.weights.items()}
        )

    def load_state(self, state: Arrays) -> None:
        tensors = self._tensors()
        saved = {name: array for name, array in state.items() if not name.startswith((ALGORITHM_PREFIX, PAST_PREFIX))}
        if {name: array.shape for name, array in saved.items()} != {name: own.shape for name, own in tensors.items()}:
            raise ValueError("the saved weights do not fit this network; resume with the one that the run began with")
        for name, tensor in to_tensors(saved).items():
            tensors[name].copy_(tensor)
        self.learner.optimiser.publish()
        self._past.weights = _with_prefix(state, PAST_PREFIX)
        with naming_errors(self._algorithm_name):
            self.algorithm.load_state_dict(to_tensors(_with_prefix(state, ALGORITHM_PREFIX)))

    def policy_file(self, **details: Any) -> glt_env.PolicyFile:
        """It has the float32 master weights, even where the model computes in bfloat16."""
        weights = to_arrays(self.model.state_dict() | self.learner.optimiser.weights())
        if not all(np.isfinite(array).all() for array in weights.values()):
            raise FloatingPointError("the weights are not finite")
        return glt_env.PolicyFile(weights, self.config.game_options(), self.model.architecture, **details)

    def _collector(self, worker: int, opponents: dict[str, glt_env.Agent]) -> Collector:
        config = self.config
        env = rollout_env(config, games=len(range(worker, config.games, self._workers.size)))
        env.autoreset = env.copy = False
        env.reset(seed=0)
        env.state()  # a first start compiles here, before the clock runs
        own_copies = {name: glt_env.make_agent(agent, env, seed=0) for name, agent in opponents.items()}
        pool = OpponentPool(opponent_shares(config), own_copies, self._past, self.model)
        return Collector(env, pool, reward_scale(env), config.gamma, config.gae_lambda)

    def seeds(self, update: int) -> list[int]:
        """One for each of this rank's workers. Two ranks of one thread get the same seeds as one rank of two."""
        update_seed = glt_env.derive_seed(self.config.seed, f"update {update}")
        return [glt_env.derive_seed(update_seed, "shard", worker) for worker in self._workers.own]

    def _remember_policy(self, number: int) -> None:
        if PAST in opponent_shares(self.config):
            self._past.offer(self.model, number, glt_env.derive_seed(self.config.seed, f"past {number}"))

    def _share_buffers(self) -> None:
        """Buffers such as BatchNorm's drift apart between ranks, and a save keeps only the main rank's."""
        if self._workers.ranks.size > 1:
            buffers = self._buffers()
            for name, tensor in to_tensors(_from_main_rank(self._workers.ranks, to_arrays(buffers))).items():
                buffers[name].copy_(tensor)

    def _buffers(self) -> dict[str, Tensor]:
        """All of the model's state that the optimiser does not hold."""
        trained = self.learner.optimiser.weights()
        return {name: tensor for name, tensor in self.model.state_dict().items() if name not in trained}

    def _tensors(self) -> dict[str, Tensor]:
        buffers = {BUFFER_PREFIX + name: tensor for name, tensor in self._buffers().items()}
        return self.learner.optimiser.state() | buffers


def _from_main_rank(ranks: Ranks, arrays: Arrays) -> Arrays:
    return safetensors.numpy.load(ranks.broadcast(safetensors.numpy.save(arrays)))


def _with_prefix(state: Arrays, prefix: str) -> Arrays:
    return {name.removeprefix(prefix): array for name, array in state.items() if name.startswith(prefix)}
