"""Our algorithms on a game that we did not write, judged by OpenSpiel's exact exploitability."""

from itertools import permutations
from types import SimpleNamespace

import numpy as np
import pytest
import torch

import glt_env
from training import Config
from training.algorithms.objective import Objective
from training.algorithms.opponents import OpponentPool, PastPolicies
from training.algorithms.rollout import Collector
from training.networks.own import OwnModel
from training.optimisation.learner import Learner
from training.parallel.ranks import Ranks
from training.parallel.workers import WorkerGroup
from training.run.trainer import ALGORITHMS

pyspiel = pytest.importorskip("pyspiel")
exploitability = pytest.importorskip("open_spiel.python.algorithms.exploitability").exploitability
TabularPolicy = pytest.importorskip("open_spiel.python.policy").TabularPolicy

GAME = pyspiel.load_game("kuhn_poker")
SEEN = GAME.information_state_tensor_size()


class KuhnBatch:
    """As much of a batch environment as the trainer uses, on a table of OpenSpiel's game tree."""

    num_players, teams = 2, ((0,), (1,))

    def __init__(self, games):
        self.games, self.observation_fields = games, {"all": glt_env.Field(slice(0, SEEN), (SEEN,))}
        self.options = {"reward": "points"}
        nodes = [GAME.new_initial_state().child(mine).child(yours) for mine, yours in permutations(range(3), 2)]
        self.deals, children = len(nodes), []
        for index, node in enumerate(nodes):
            children.append([index, index] if node.is_terminal() else [len(nodes), len(nodes) + 1])
            nodes.extend(map(node.child, node.legal_actions()))
        self.children, self.returns = np.array(children), np.array([node.returns() for node in nodes], np.float32)
        self.over = np.array([node.is_terminal() for node in nodes])
        self.movers = np.array([max(node.current_player(), 0) for node in nodes])
        views = np.array([[node.information_state_tensor(player) for player in (0, 1)] for node in nodes], np.int8)
        self.states = np.array(
            [[*view[mover], *view[1 - mover]] for view, mover in zip(views, self.movers, strict=True)]
        )

    def __len__(self):
        return self.games

    def reset(self, seed, options):
        self.at = np.random.default_rng(seed).integers(self.deals, size=self.games)
        return self.shown(paid=False)

    def step(self, actions, skip_forced):
        was_over, self.at = self.over[self.at], self.children[self.at, actions]
        return self.shown(paid=~was_over[:, None])

    def shown(self, paid):
        done = self.over[self.at]
        masks = np.repeat(~done[:, None], 2, axis=1).astype(np.int8)
        return SimpleNamespace(
            action_mask=masks, player=self.movers[self.at], rewards=self.returns[self.at] * paid, done=done, moves=~done
        )

    def state(self):
        return self.states[self.at]


class Network(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.policy, self.value = (
            torch.nn.Sequential(torch.nn.Linear(inputs, 32), torch.nn.ReLU(), torch.nn.Linear(32, 2))
            for inputs in (SEEN, 2 * SEEN)
        )

    def forward(self, observations):
        return self.policy(observations)


# The KL term of mmd has no gradient in an update's first step, so it gets two, each half as long.
SETTINGS = {"ppo": {}, "mmd": {"minibatch_size": 600, "learning_rate": 0.002, "adam_rate": 0.001}}


@pytest.mark.slow
@pytest.mark.parametrize("name", ["ppo", "mmd"])
@pytest.mark.parametrize("seed", [0, 1, 2])
def test_self_play_nears_equilibrium(name, seed):
    torch.manual_seed(seed)
    table, env, network, updates = TabularPolicy(GAME), KuhnBatch(512), Network(), 2500
    assert exploitability(GAME, table) == pytest.approx(0.458, abs=0.001)
    # Self-play circles a mixed equilibrium. Small steps and a lasting entropy bonus make it spiral in.
    rates = {"learning_rate": 0.004, "adam_rate": 0.002, "entropy": 0.2, "final_entropy": 0.1}
    model, algorithm = OwnModel(env, network, "Network"), ALGORITHMS[name]()
    algorithm.config = config = Config(
        algorithm=name, sample_share=1, gae_lambda=1, precision="float32", **rates | SETTINGS[name]
    )
    objective = Objective(algorithm, name, None)
    collector = Collector(env, OpponentPool({"self": 1}, {}, PastPolicies(), model), objective, 1.0)
    with WorkerGroup(Ranks(), 1) as workers:
        learner = Learner(config, model, objective, workers)
        for update in range(updates):
            progress = update / updates
            games = glt_env.derive_seed(glt_env.derive_seed(seed, f"update {update}"), "shard")  # as in a run
            rollout = collector.collect(model, progress, games, workers.cancelled)
            learner.learn([rollout], [games], progress)
    with torch.no_grad():
        table.action_probability_array[:] = network(torch.tensor(table.state_in, dtype=torch.float32)).softmax(dim=1)
    reached = exploitability(GAME, table)
    print(f"{name}, seed {seed}: {reached:.3f}")
    assert reached < 0.05
