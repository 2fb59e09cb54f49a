"""One rank's part in a run: its network, algorithm, games and optimiser."""

import inspect
from functools import partial

import safetensors.numpy
import torch
from torch import Tensor

import glt_env

from ..algorithms.algorithm import Algorithm
from ..algorithms.batch import Rollout
from ..algorithms.catalog import ALGORITHMS
from ..algorithms.objective import Objective
from ..algorithms.opponents import OpponentPool, PastPolicies
from ..algorithms.rollout import Collector, reward_scale
from ..config.agents import opponent_shares
from ..config.games import rollout_options
from ..config.settings import PAST, Config
from ..hooks import label_of, naming_errors, short_name
from ..networks.model import Model
from ..networks.weights import Arrays, to_arrays, to_tensors
from ..optimisation.learner import Learner
from ..parallel.workers import WorkerGroup
from .method import Method

ALGORITHM_PREFIX, PAST_PREFIX, BUFFER_PREFIX = "algorithm.", "past.", "buffer."


class Trainer:
    def __init__(
        self, config: Config, method: Method, model: Model, opponents: dict[str, glt_env.Agent], workers: WorkerGroup
    ) -> None:
        self._config, self._workers, self.model = config, workers, model
        labels = method.labels(config)
        self._algorithm_name = f"the algorithm {short_name(labels['algorithm'])}"
        with naming_errors(self._algorithm_name):
            chosen = method.algorithm or ALGORITHMS[config.algorithm]
            self.algorithm: Algorithm = chosen() if inspect.isclass(chosen) else chosen
        loss_name = f"the loss {short_name(label_of(method.loss))}"
        self._objective = Objective(self.algorithm, self._algorithm_name, method.loss, loss_name)
        self._learner = Learner(config, model, self._objective, workers)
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
            for collector, seed in zip(self._collectors, self._seeds(update), strict=True)
        )

    def learn(self, rollouts: list[Rollout | None], update: int, progress: float) -> dict[str, float]:
        """Take the gradient steps of an update, together with the other ranks."""
        return self._learner.learn(rollouts, self._seeds(update), progress)

    def finish_update(self, metrics: dict[str, float], update: int, progress: float) -> None:
        self._share_buffers()
        with naming_errors(self._algorithm_name):
            self.algorithm.after_update(dict(metrics), progress)
        self._remember_policy(update + 1)

    def seed_torch(self, update: int) -> None:
        """For dropout, and any other chance in a user's code."""
        seed = glt_env.derive_seed(self._config.seed, f"torch {update}", self._workers.ranks.rank)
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
            | {PAST_PREFIX + name: array for name, array in self._past.state().items()}
        )

    def load_state(self, state: Arrays) -> None:
        tensors = self._tensors()
        saved = {name: array for name, array in state.items() if not name.startswith((ALGORITHM_PREFIX, PAST_PREFIX))}
        if {name: array.shape for name, array in saved.items()} != {name: own.shape for name, own in tensors.items()}:
            raise ValueError("the saved weights do not fit this network; resume with the one that the run began with")
        for name, tensor in to_tensors(saved).items():
            tensors[name].copy_(tensor)
        self._learner.optimiser.publish()
        self._past.load_state(_with_prefix(state, PAST_PREFIX))
        with naming_errors(self._algorithm_name):
            self.algorithm.load_state_dict(to_tensors(_with_prefix(state, ALGORITHM_PREFIX)))

    def policy_weights(self) -> Arrays:
        """The float32 master weights, even where the model computes in bfloat16."""
        return to_arrays(self.model.state_dict() | self._learner.optimiser.weights())

    def _collector(self, worker: int, opponents: dict[str, glt_env.Agent]) -> Collector:
        config = self._config
        games = len(range(worker, config.games, self._workers.size))
        env = glt_env.batch_env(games, autoreset=False, copy=False, **rollout_options(config))
        env.reset(seed=0)
        env.state()  # a first start compiles here, before the clock runs
        own_copies = {name: glt_env.make_agent(agent, env, seed=0) for name, agent in opponents.items()}
        pool = OpponentPool(opponent_shares(config), own_copies, self._past, self.model)
        return Collector(env, pool, reward_scale(env), config.gamma, config.gae_lambda)

    def _seeds(self, update: int) -> list[int]:
        """One for each of this rank's workers. Two ranks of one thread get the same seeds as one rank of two."""
        update_seed = glt_env.derive_seed(self._config.seed, f"update {update}")
        return [glt_env.derive_seed(update_seed, "shard", worker) for worker in self._workers.own]

    def _remember_policy(self, number: int) -> None:
        if PAST in opponent_shares(self._config):
            self._past.offer(self.model, number, glt_env.derive_seed(self._config.seed, f"past {number}"))

    def _share_buffers(self) -> None:
        """Buffers such as BatchNorm's drift apart between ranks, and a save keeps only the main rank's."""
        ranks = self._workers.ranks
        if ranks.size > 1:
            buffers = self._buffers()
            shared = safetensors.numpy.load(ranks.broadcast(safetensors.numpy.save(to_arrays(buffers))))
            for name, tensor in to_tensors(shared).items():
                buffers[name].copy_(tensor)

    def _buffers(self) -> dict[str, Tensor]:
        """All of the model's state that the optimiser does not hold."""
        trained = self._learner.optimiser.weights()
        return {name: tensor for name, tensor in self.model.state_dict().items() if name not in trained}

    def _tensors(self) -> dict[str, Tensor]:
        buffers = {BUFFER_PREFIX + name: tensor for name, tensor in self._buffers().items()}
        return self._learner.optimiser.state() | buffers


def _with_prefix(state: Arrays, prefix: str) -> Arrays:
    return {name.removeprefix(prefix): array for name, array in state.items() if name.startswith(prefix)}
