"""What a run leaves behind, and training a network of one's own."""

import json
import re
from pathlib import Path

import numpy as np
import pandas
import pytest
import torch
from safetensors import safe_open
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import glt_env
from tests.trainer.helpers import outcome, rows, small_config
from tests.trainer.test_resume import stop_after
from training import Config, load_policy, resume, train

PAGE = Path(__file__).parents[2] / "docs" / "training.md"


def test_the_policys_metadata_says_what_it_is(small_run):
    with safe_open(small_run / "policy.safetensors", "numpy") as file:
        metadata = file.metadata()
    assert (metadata["format_version"], metadata["observation_version"], metadata["steps"]) == ("1", "1", "5184")
    assert json.loads(metadata["game_options"]) == {"game": "glt", "num_players": 3, "num_hands": 6, "reward": "margin"}
    assert json.loads(metadata["architecture"])["width"] == 16


def test_steps_round_up_and_each_checkpoint_plays(tmp_path):
    run = train(small_config(steps=4000, save_every=2000, out=tmp_path), progress=False)
    kept = sorted(run.glob("checkpoints/*"))
    assert [glt_env.PolicyFile.load(file).steps for file in kept] == [3 * 864, 5 * 864]
    assert glt_env.evaluate(kept[0], kept[1], games=2).games == 2


def test_the_metrics_load_in_pandas_and_tensorboard(tmp_path):
    run = train(small_config(tensorboard=True, out=tmp_path), progress=False)
    table = pandas.read_json(run / "metrics.jsonl", lines=True)
    events = EventAccumulator(str(run / "tensorboard")).Reload().Scalars("entropy")
    assert [event.step for event in events] == table["steps"].tolist()
    assert [event.value for event in events] == pytest.approx(table["entropy"].tolist())


def test_every_setting_and_metric_is_documented(small_run):
    documented = set(re.findall(r"`(\w+)`", PAGE.read_text()))
    assert {*Config.__dataclass_fields__, *rows(small_run)[0]} - documented == set()


class Noisy(torch.nn.Module):
    """Dropout and batch statistics are the state that a resume could lose."""

    def __init__(self, env, width=16):
        super().__init__()
        inputs = torch.nn.Linear(env.observation_space["observation"].shape[0], width)
        self.body = torch.nn.Sequential(inputs, torch.nn.BatchNorm1d(width), torch.nn.Dropout(0.2))
        self.head = torch.nn.Linear(width, len(env.card_names))
        self.value = torch.nn.Linear(env.state_space.shape[0], env.num_players)

    def forward(self, observations):
        return self.head(self.body(observations))


def test_a_network_of_ones_own_trains_resumes_and_loads_with_its_factory(monkeypatch, tmp_path):
    settings = {"width": None, "threads": 1}
    straight = train(small_config(**settings, out=tmp_path / "a"), Noisy, progress=False)
    stop_after(monkeypatch, [2])
    with pytest.raises(KeyboardInterrupt):
        train(small_config(**settings, out=tmp_path / "b"), Noisy, progress=False)
    with pytest.raises(ValueError, match="needs its network factory"):
        resume(tmp_path / "b")
    assert outcome(resume(tmp_path / "b", Noisy, progress=False)) == outcome(straight)

    monitor = glt_env.derive_seed(0, "monitor")
    loaded = glt_env.evaluate(load_policy(straight, Noisy), games=32, seed=monitor, num_hands=1)
    assert loaded.margin == rows(straight)[-1]["margin_vs_heuristic"]
    assert b"Noisy" not in (straight / "policy.safetensors").read_bytes()
    with pytest.raises(ValueError, match="load_policy"):
        glt_env.make_agent(straight, glt_env.env())
    with pytest.raises(ValueError, match="does not fit the network"):
        load_policy(straight, lambda env: Noisy(env, width=8))


def test_a_network_that_breaks_the_contract_leaves_no_folder(tmp_path):
    def narrow(env):
        network = Noisy(env)
        network.head = torch.nn.Linear(16, 5)
        return network

    for factory, words in [(narrow, "forward must return a tensor of shape"), (lambda env: None, "a torch module")]:
        with pytest.raises(ValueError, match=words):
            train(small_config(width=None, out=tmp_path / "run"), factory)
    assert not list(tmp_path.iterdir())


class Dice:
    def __init__(self, seed):
        self.random = np.random.default_rng(seed)

    def act_batch(self, observations, masks):
        return np.apply_along_axis(lambda mask: self.random.choice(mask.nonzero()[0]), 1, masks)


def test_the_smallest_run_against_an_agent_of_ones_own_is_repeatable(tmp_path):
    settings = {"games": 2, "minibatch_size": 1, "steps": 150, "against": f"py:{__name__}:Dice"}
    first, second = (train(small_config(**settings, out=tmp_path / name), progress=False) for name in "ab")
    assert outcome(first) == outcome(second)
