"""Networks of one's own, and the standard one in users' hands."""

import threading

import pytest
import torch

import glt_env
from tests.trainer.helpers import Noisy, Plain, outcome, rows, small_train, stop_at, weights
from training import Run, SuitNetwork, load_policy, resume, save_policy
from training.attacks.plan import starting_policy


@pytest.mark.parametrize("network", [Plain, Noisy])
def test_a_network_of_ones_own_trains_resumes_and_loads_with_its_factory(network, tmp_path):
    straight = small_train(tmp_path / "a", network, eval_against=["heuristic"])
    stopped = small_train(tmp_path / "b", network, eval_against=["heuristic"], callback=stop_at(2))
    with pytest.raises(ValueError, match=f"needs its network, tests.trainer.helpers:{network.__name__}"):
        resume(stopped)
    with pytest.raises(ValueError, match="began with other code"):
        resume(stopped, lambda env: network(env, width=8))
    assert outcome(resume(stopped, network, progress=False)) == outcome(straight)

    monitor = glt_env.derive_seed(0, "monitor")
    loaded = glt_env.evaluate(load_policy(straight, network), games=32, seed=monitor, num_hands=1)
    assert loaded.margin == rows(straight)[-1]["margin_vs_heuristic"]
    assert glt_env.PolicyFile.load(straight).labels["network"] == Run(straight).labels["network"]
    with pytest.raises(ValueError, match="network"):
        glt_env.make_agent(straight, glt_env.env())
    with pytest.raises(ValueError, match="does not fit"):
        load_policy(straight, lambda env: network(env, width=8))


class Stashing(Plain):
    def forward(self, observations):
        self.last = observations
        return super().forward(observations)


class Shy(Plain):
    thread_safe = False


@pytest.mark.parametrize(("network", "shared"), [(Plain, True), (Noisy, False), (Stashing, False), (Shy, False)])
def test_threads_share_a_network_only_where_that_is_safe(network, shared, tmp_path):
    threads, sizes = set(), []

    def watch(batch, output):
        threads.add(threading.get_ident())
        sizes.append(len(batch))
        return {}

    small_train(tmp_path, network, loss=watch, minibatch_size=64)
    assert sizes[-1] == (32 if shared else 64)
    assert shared or len(threads) == 1


def test_the_trial_leaves_a_ready_made_module_as_it_was(tmp_path):
    module = Noisy(glt_env.batch_env(1))
    before = module.head.weight.detach().numpy().tobytes()
    run = small_train(tmp_path, lambda env: module, steps=1, learning_rate=0, adam_rate=0)
    assert weights(run)["module.head.weight"] == before
    assert module.body[1].num_batches_tracked == 1


def broken(**parts):
    def factory(env):
        network = Plain(env)
        for name, part in parts.items():
            setattr(network, name, part)
        return network

    return factory


@pytest.mark.parametrize(
    ("factory", "kind", "words"),
    [
        (broken(head=torch.nn.Linear(16, 5)), ValueError, "factory: forward must return a tensor of shape"),
        (broken(value=torch.nn.Identity()), ValueError, "factory: value must return a tensor of shape"),
        (broken(head=torch.nn.Linear(3, 27)), RuntimeError, r"network factory \(.*line \d+\) raised RuntimeError"),
        (broken(forward=lambda seen: seen[:, :27] / 0), FloatingPointError, "factory: forward returned NaN"),
        (lambda env: None, ValueError, "a torch module"),
        (torch.nn.Linear(1, 1), ValueError, "pass its class"),
    ],
    ids=range(6),
)
def test_a_network_that_breaks_the_contract_is_named_and_leaves_no_folder(factory, kind, words, tmp_path):
    with pytest.raises(kind, match=words):
        small_train(tmp_path / "run", factory)
    assert not list(tmp_path.iterdir())


def probabilities(logits, step):
    return logits.masked_fill(torch.tensor(step.action_mask == 0), -torch.inf).softmax(dim=1).detach().numpy()


def test_a_saved_standard_network_plays_as_it_did_in_memory_and_loads_again(tmp_path):
    env, network = glt_env.batch_env(32), SuitNetwork.from_policy(glt_env.PolicyFile.shipped())
    step = env.reset(seed=0)
    observations = torch.tensor(step.observation).float()
    save_policy(network, tmp_path / "mine.safetensors", env)
    for spec in ("ppo", tmp_path / "mine.safetensors"):
        played = glt_env.make_agent(spec, env).probabilities(step.observation, step.action_mask)
        assert played == pytest.approx(probabilities(network(observations), step), abs=1e-4)
    assert network.embed(observations).shape == (32, 192)
    assert network.value(torch.tensor(env.state())).shape == (32, 3)
    with pytest.raises(ValueError, match="made for another table"):
        save_policy(network, tmp_path / "other.safetensors", glt_env.batch_env(1, num_players=4))
    with pytest.raises(ValueError, match="states must be a tensor of shape"):
        network.value(observations)


def test_any_other_module_is_saved_too(tmp_path):
    env = glt_env.batch_env(8)
    step, network = env.reset(seed=0), Plain(env)
    save_policy(network, tmp_path / "mine.safetensors", env)
    played = load_policy(tmp_path / "mine.safetensors", Plain).probabilities(step.observation, step.action_mask)
    assert played == pytest.approx(probabilities(network(torch.tensor(step.observation).float())[0], step), abs=1e-5)


def test_the_standard_network_from_a_factory_trains_as_it_does_by_default(tmp_path):
    run = small_train(tmp_path / "a", lambda env: SuitNetwork(env, width=16), precision="float32")
    assert weights(run) == weights(small_train(tmp_path / "b", precision="float32"))
    assert glt_env.evaluate(run, games=2).games == 2


@pytest.mark.parametrize("name", ["ppo", "ppo-v2"])
def test_a_run_and_an_attack_start_from_the_shipped_policy_that_is_named(name, tmp_path):
    run = small_train(tmp_path, init=name, width=None, steps=1, learning_rate=0, adam_rate=0)
    assert weights(run)["card.weight"] == glt_env.PolicyFile.shipped(name).weights["card.weight"].tobytes()
    assert starting_policy(f"{name}:sample=true", {}) == name


def test_the_standard_module_scores_the_dummys_cards_as_its_stored_policy_does(tmp_path):
    env = glt_env.batch_env(4, "bridge")
    network, step = SuitNetwork(env, width=16), env.reset(seed=0)
    for call in ("bid 1NT", "pass", "pass", "pass"):
        step = env.step([env.action_names.index(call)] * 4)
    step = env.step(step.action_mask.argmax(axis=1))
    save_policy(network, tmp_path / "policy.safetensors", env)
    stored = glt_env.make_agent(tmp_path / "policy.safetensors", env).logits(step.observation, step.action_mask)
    legal = step.action_mask == 1
    assert network(torch.tensor(step.observation).float()).detach().numpy()[legal] == pytest.approx(
        stored[legal], abs=1e-5
    )
