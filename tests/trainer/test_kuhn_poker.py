"""The same PPO on a game that we did not write, judged by OpenSpiel's exact exploitability."""

from types import SimpleNamespace

import numpy as np
import pyspiel
import pytest
import torch
from open_spiel.python.algorithms.exploitability import exploitability
from open_spiel.python.policy import TabularPolicy

import glt_env
from training import Config
from training.model import OwnNetwork
from training.ppo import Learner
from training.rollout import Collector
from training.team import Team

GAME = pyspiel.load_game("kuhn_poker")
SEEN = GAME.information_state_tensor_size()


class KuhnBatch:
    """As much of a batch environment as the trainer uses. A state is the mover's view, then the other's."""

    num_players = 2

    def __init__(self, games):
        self.games, self.observation_fields = games, {"all": glt_env.Field(slice(0, SEEN), (SEEN,))}

    def __len__(self):
        return self.games

    def reset(self, seed):
        random = np.random.default_rng(seed)
        self.states = [GAME.new_initial_state() for _ in range(self.games)]
        for state, cards in zip(self.states, random.random((self.games, 3)).argsort(axis=1).tolist(), strict=True):
            state.apply_action(cards[0])
            state.apply_action(cards[1])
        return self.shown(np.zeros((self.games, 2), np.float32))

    def step(self, actions, skip_forced):
        rewards = np.zeros((self.games, 2), np.float32)
        for index, state in enumerate(self.states):
            if not state.is_terminal():
                state.apply_action(actions[index])
                rewards[index] = state.returns()
        return self.shown(rewards)

    def shown(self, rewards):
        done = np.array([state.is_terminal() for state in self.states])
        self.players = [max(state.current_player(), 0) for state in self.states]
        masks = np.repeat(~done[:, None], 2, axis=1).astype(np.int8)
        return SimpleNamespace(action_mask=masks, player=np.array(self.players), rewards=rewards, done=done)

    def state(self):
        pairs = zip(self.states, self.players, strict=True)
        return np.array([s.information_state_tensor(p) + s.information_state_tensor(1 - p) for s, p in pairs], np.int8)


class Network(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.policy, self.value = (
            torch.nn.Sequential(torch.nn.Linear(inputs, 32), torch.nn.ReLU(), torch.nn.Linear(32, 2))
            for inputs in (SEEN, 2 * SEEN)
        )

    def forward(self, observations):
        return self.policy(observations)


@pytest.mark.parametrize("seed", [0, pytest.param(1, marks=pytest.mark.slow), pytest.param(2, marks=pytest.mark.slow)])
def test_ppo_nears_equilibrium(seed):
    torch.manual_seed(seed)
    table, env, network, updates = TabularPolicy(GAME), KuhnBatch(512), Network(), 250
    assert exploitability(GAME, table) == pytest.approx(0.458, abs=0.001)
    config = Config(
        seed=seed, minibatch_size=512, learning_rate=0.02, entropy=0.2, final_entropy=0.05, precision="float32"
    )
    with Team(1) as team:
        learner = Learner(config, OwnNetwork(env, network), [Collector(env, 1.0)], team)
        for update in range(updates):
            learner.update(update, update / updates)
    with torch.no_grad():
        table.action_probability_array[:] = network(torch.tensor(table.state_in, dtype=torch.float32)).softmax(dim=1)
    found = exploitability(GAME, table)
    print(f"exploitability {found:.4f}")
    assert found < 0.05
