"""One rank's part in a run: its network, algorithm, games and optimiser."""

import inspect
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any

import numpy as np
import safetensors.numpy
import torch
from torch import Tensor, nn

import glt_env
from glt_env.engine.digest import digest

from ..algorithms.algorithm import Algorithm, own_attributes
from ..algorithms.batch import Rollout
from ..algorithms.dmc import DMC
from ..algorithms.imitation import Imitation, Pupil, recorded_hands
from ..algorithms.lifetime import own_weights, start
from ..algorithms.mmd import MMD
from ..algorithms.objective import Objective
from ..algorithms.opponents import OpponentPool, PastPolicies
from ..algorithms.ppo import PPO
from ..algorithms.rollout import Collector
from ..algorithms.state import from_state, held_by, to_state
from ..chance import all_as_global, drawing_from
from ..config.agents import opponent_shares
from ..config.games import hand_cycle, released_reward_scale, rollout_env
from ..config.resolving import initial_policy
from ..config.settings import PAST, Config
from ..hooks import label_of, naming_errors, short_name
from ..networks.model import Model
from ..networks.own import OwnModel
from ..networks.standard import STANDARD_MODELS, SuitNetwork, standard_model_of
from ..networks.weights import Arrays, load_weights, to_arrays, to_tensors
from ..optimisation.learner import Learner
from ..parallel import hardware
from ..parallel.ranks import Ranks
from ..parallel.workers import WorkerGroup
from .method import Method

ALGORITHMS: dict[str, type[Algorithm]] = {"ppo": PPO, "mmd": MMD, "dmc": DMC, "imitation": Imitation}
ALGORITHM, RANK, PAST_POLICIES, BUFFER = "algorithm.", "rank.", "past.", "buffer."
PARTS, PART_WEIGHTS, LOSS = "parts.", "part_weights.", "loss."
"""The prefixes of the arrays in a save, beside the optimiser's."""


class Trainer:
    def __init__(
        self, config: Config, method: Method, opponents: dict[str, glt_env.Agent], workers: WorkerGroup, is_new: bool
    ) -> None:
        self.config, self.method, self.workers = config, method, workers
        self._device = torch.device(hardware.own_device(config.device))
        named = [*opponents, *map(str, config.eval_against or ())]
        self._runs_users_code = method.has_own_code or bool(method.agents) or any("py:" in name for name in named)
        self._algorithm_name = (
            f"the algorithm {short_name(label_of(method.algorithm)) if method.algorithm else config.algorithm}"
        )
        self._of_other_ranks: Arrays = {}
        """The algorithm's state on each rank where it differs from the main rank's."""

        env, generator = rollout_env(config), torch.Generator().manual_seed(glt_env.derive_seed(config.seed, "weights"))
        self.model, network = self._new_model(env, generator, is_new)
        self.first_weights = to_arrays(self.model.state_dict())
        with self.chance(generator):
            with naming_errors(self._algorithm_name):
                chosen = method.algorithm or ALGORITHMS[config.algorithm]
                self.algorithm: Algorithm = chosen() if inspect.isclass(chosen) else chosen
            self._saves_every_attribute = type(self.algorithm).state_dict is Algorithm.state_dict
            self.objective = Objective(self.algorithm, self._algorithm_name, method.loss, method.anchor(config))
            self.learner = Learner(config, self.model, self.objective, workers)
            self.algorithm.config, self.algorithm.model, self.algorithm.network = config, self.model, network
            with naming_errors(self._algorithm_name):
                self.parts = start(self.algorithm, method.loss)
        self.learner.train_too(list(self.parts.values()))

        self._past = PastPolicies()
        self._collectors = [self._collector(worker, opponents) for worker in workers.own]
        self.pupil = next((own for own in self._collectors if isinstance(own, Pupil)), None)
        if not (self._collectors[0].games.layout and self.learner.is_compiled):
            self.model.warm_up()
        self._remember_policy(0)

    @property
    def moves(self) -> int:
        """The players' moves in this rank's last games."""
        return sum(collector.games.moves for collector in self._collectors)

    def generator(self, purpose: str) -> torch.Generator:
        return torch.Generator().manual_seed(glt_env.derive_seed(self.config.seed, purpose, self.workers.ranks.rank))

    def chance(self, generator: torch.Generator) -> AbstractContextManager[object]:
        """A block in which dropout, and any other chance in users' code, comes from the generator."""
        return all_as_global(generator, self._device) if self._runs_users_code else nullcontext()

    def update(self, update: int, progress: float, generator: torch.Generator) -> dict[str, float]:
        """Play, learn, and return the metrics."""
        with self.chance(generator):
            rollouts = self.collect(update, progress)
            metrics = self.learner.learn(rollouts, self.seeds(update), progress)
            if self.pupil:  # the critic is not asked during the teacher's games
                metrics.pop("explained_variance", None)
            self.finish_update(metrics, update, progress)
        return metrics

    def collect(self, update: int, progress: float) -> list[Rollout | None]:
        """Play this rank's games of an update."""
        self.model.eval()
        if layout := self.learner.layout:  # users' code, or a save, may have changed the weights
            layout.refresh(0, len(self.learner.optimiser.flat))
        return self.workers.run(
            partial(collector.collect, self.model, progress, seed, self.workers.cancelled)
            for collector, seed in zip(self._collectors, self.seeds(update), strict=True)
        )

    def finish_update(self, metrics: dict[str, float], update: int, progress: float) -> None:
        self._share_buffers()
        with naming_errors(self._algorithm_name):
            self.algorithm.after_update(dict(metrics), progress)
        self._remember_policy(update + 1)
        self._gather_algorithms()
        trained = self.learner.parts.state if self.learner.parts else {}
        held = set(map(id, own_weights(self.algorithm, self.method.loss).values())) if trained else set()
        for name, weight in self.parts.items():
            if weight in trained and weight.requires_grad and id(weight) not in held:
                raise ValueError(f"{self._algorithm_name} replaced {name.partition('.')[0]!r}; change weights in place")

    def attributes(self) -> dict[str, object]:
        """Those of the algorithm and of the loss, in which users' code keeps its state."""
        owners = {ALGORITHM: own_attributes(self.algorithm), LOSS: self._loss_attributes()}
        return {prefix + name: value for prefix, attributes in owners.items() for name, value in attributes.items()}

    def state(self) -> Arrays:
        """A copy of all that the next update depends on."""
        groups = {
            ALGORITHM: self.algorithm_state(),
            RANK: self._of_other_ranks,
            PARTS: to_arrays(to_state(self._state_of_parts())),
            PART_WEIGHTS: to_arrays(self._unlisted_parts()),
            LOSS: to_arrays(to_state(self._loss_attributes())),
            PAST_POLICIES: self._past.weights,
        }
        named = {prefix + name: array for prefix, arrays in groups.items() for name, array in arrays.items()}
        return to_arrays(self._tensors()) | named

    def algorithm_state(self) -> Arrays:
        with naming_errors(self._algorithm_name):
            state = self.algorithm.state_dict()
        if not all(isinstance(name, str) and isinstance(value, Tensor) for name, value in state.items()):
            raise ValueError(f"{self._algorithm_name}: state_dict must return a dict from names to tensors")
        return to_arrays(state)

    def load_state(self, state: Arrays) -> None:
        tensors, groups = self._tensors(), (ALGORITHM, RANK, PARTS, PART_WEIGHTS, LOSS, PAST_POLICIES)
        saved = {name: array for name, array in state.items() if not name.startswith(groups)}
        if {name: array.shape for name, array in saved.items()} != {name: own.shape for name, own in tensors.items()}:
            raise ValueError("the saved weights do not fit this network; resume with the one that the run began with")
        for name, tensor in to_tensors(saved).items():
            tensors[name].copy_(tensor)
        self.learner.optimiser.publish()
        for name, tensor in self._unlisted_parts().items():
            if PART_WEIGHTS + name in state:
                tensor.detach().copy_(torch.tensor(state[PART_WEIGHTS + name]))
        parts: dict[str, Any] = from_state(to_tensors(_with_prefix(state, PARTS)), self._state_of_parts(), self._device)
        of_loss = self._loss_attributes()
        of_loss.update(from_state(to_tensors(_with_prefix(state, LOSS)), of_loss, self._device))
        self._past.weights, self._of_other_ranks = _with_prefix(state, PAST_POLICIES), _with_prefix(state, RANK)
        own = _with_prefix(self._of_other_ranks, f"{self.workers.ranks.rank}.") or _with_prefix(state, ALGORITHM)
        with naming_errors(self._algorithm_name):
            self.algorithm.load_state_dict(to_tensors(own))
        for name in parts.get("frozen", ()):
            self.parts[name].requires_grad_(False)

    def share_state(self) -> None:
        """Give every rank the main rank's state."""
        if (ranks := self.workers.ranks).size > 1:
            state = _pooled(ranks, self.state() if ranks.is_main else {})
            if not ranks.is_main:
                self.load_state(state)

    def policy_file(self, **details: Any) -> glt_env.PolicyFile:
        """It has the float32 master weights, even where the model computes in bfloat16."""
        weights = to_arrays(self.model.state_dict() | self.learner.optimiser.weights())
        if not all(np.isfinite(array).all() for array in weights.values()):
            raise FloatingPointError("the weights are not finite")
        return glt_env.PolicyFile(weights, self.config.game_options(), self.model.architecture, **details)

    def _new_model(self, env: glt_env.BatchEnv, generator: torch.Generator, is_new: bool) -> tuple[Model, nn.Module]:
        """The model, and the same as users' code sees it."""
        config, network = self.config, self.method.network
        if network is not None:
            name = short_name(label_of(network))
            with self.chance(generator), naming_errors(f"the network {name}"):
                module = network(env)
            model = standard_model_of(module) or OwnModel(env, module, name)
            if not any(weight.requires_grad for weight in model.parameters()):
                raise ValueError(f"the network {name} has no parameters to train")
        elif config.network in STANDARD_MODELS:
            with drawing_from(generator):
                model = STANDARD_MODELS[config.network](env, config.width or 0, config.depth or 0)
            with drawing_from(torch.Generator()):
                module = SuitNetwork(env, width=8, depth=1)
            module.add_module("_model", model)
        else:
            raise ValueError(f"this release has no standard network {config.network!r}; it may need a newer glt-env")
        if is_new and config.init is not None:
            load_weights(model, initial_policy(config))
        return model.to(self._device), module

    def _collector(self, worker: int, opponents: dict[str, glt_env.Agent]) -> Collector | Pupil:
        config = self.config
        env = rollout_env(config, games=len(range(worker, config.games, self.workers.size)))
        own_copies = {name: glt_env.make_agent(agent, env, seed=0) for name, agent in opponents.items()}
        scale = config.reward_scale or released_reward_scale(env)
        if config.imitate:
            return Pupil(env, recorded_hands(config) or own_copies.popitem()[1], scale, hand_cycle(config))
        pool = OpponentPool(opponent_shares(config), own_copies, self._past, self.model)
        return Collector(env, pool, self.objective, scale, hand_cycle(config), self.learner.layout)

    def seeds(self, update: int) -> list[int]:
        """One for each of this rank's workers. Two ranks of one thread get the same seeds as one rank of two."""
        update_seed = glt_env.derive_seed(self.config.seed, f"update {update}")
        return [glt_env.derive_seed(update_seed, "shard", worker) for worker in self.workers.own]

    def _remember_policy(self, number: int) -> None:
        if PAST in opponent_shares(self.config):
            self._past.offer(self.model, number, glt_env.derive_seed(self.config.seed, f"past {number}"))

    def _loss_attributes(self) -> dict[str, Any]:
        """Those of a module include its layers and weights."""
        return getattr(getattr(self.method.loss, "__self__", self.method.loss), "__dict__", {})

    def _state_of_parts(self) -> dict[str, object]:
        frozen = [name for name, weight in self.parts.items() if not weight.requires_grad]
        return {"adam": self.learner.parts, "frozen": frozen} if self.parts else {}

    def _part_buffers(self) -> dict[str, Tensor]:
        trained = set(map(id, self.parts.values()))
        modules = [part for part in held_by(self.attributes()) if isinstance(part, nn.Module)]
        learning = nn.ModuleList(part for part in modules if trained & set(map(id, part.parameters())))
        return dict(learning.named_buffers(prefix="parts"))

    def _gather_algorithms(self) -> None:
        """An algorithm that keeps anything of its own games has another state on each rank."""
        ranks = self.workers.ranks
        if ranks.size > 1 and self.method.algorithm is not None:
            state = self.algorithm_state()
            digests = ranks.gather(digest(state))
            differs = digests[ranks.rank] != digests[0]
            own = {f"{ranks.rank}.{name}": array for name, array in state.items() if differs}
            self._of_other_ranks = _pooled(ranks, own)

    def _share_buffers(self) -> None:
        """Buffers such as BatchNorm's drift apart between ranks, and a save keeps only the main rank's."""
        if (ranks := self.workers.ranks).size > 1:
            buffers = self._buffers() | self._part_buffers()
            for name, tensor in to_tensors(_pooled(ranks, to_arrays(buffers) if ranks.is_main else {})).items():
                buffers[name].copy_(tensor)

    def _buffers(self) -> dict[str, Tensor]:
        """All of the model's state that the optimiser does not hold."""
        trained = self.learner.optimiser.weights()
        return {name: tensor for name, tensor in self.model.state_dict().items() if name not in trained}

    def _tensors(self) -> dict[str, Tensor]:
        buffers = {BUFFER + name: tensor for name, tensor in self._buffers().items()}
        return self.learner.optimiser.state() | buffers

    def _unlisted_parts(self) -> dict[str, Tensor]:
        """The parts' tensors, if the algorithm has a `state_dict` of its own, which may leave them out."""
        return {} if self._saves_every_attribute else self.parts | self._part_buffers()


def _pooled(ranks: Ranks, own: Arrays) -> Arrays:
    """The arrays that any rank gave, on every rank."""
    of_each = map(safetensors.numpy.load, ranks.exchange(safetensors.numpy.save(own)))
    return {name: array for arrays in of_each for name, array in arrays.items()}


def _with_prefix(state: Arrays, prefix: str) -> Arrays:
    return {name.removeprefix(prefix): array for name, array in state.items() if name.startswith(prefix)}
