"""What a run leaves behind."""

import json
import re
from pathlib import Path

import numpy as np
import pandas
import pytest
from safetensors import safe_open
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import glt_env
from tests.trainer.helpers import rows, small_config, small_train
from training import Config, Run, train

PAGE = Path(__file__).parents[2] / "docs" / "training.md"


def test_the_policys_metadata_says_what_it_is(small_run):
    with safe_open(small_run / "policy.safetensors", "numpy") as file:
        metadata = file.metadata()
    assert (metadata["format_version"], metadata["observation_version"], metadata["steps"]) == ("1", "1", "5184")
    options = json.loads(metadata["game_options"])
    assert options.items() >= {"game": "glt", "num_players": 3, "num_hands": 6, "reward": "margin"}.items()
    assert json.loads(metadata["labels"]) == {"algorithm": "ppo", "network": "suit-network"}
    assert json.loads(metadata["architecture"])["width"] == 16


def test_steps_round_up_and_each_checkpoint_plays(tmp_path):
    run = train(small_config(steps=4000, save_every=2000, out=tmp_path), progress=False)
    kept = Run(run).checkpoints()
    assert [glt_env.PolicyFile.load(file).steps for file in kept] == [3 * 864, 5 * 864]
    assert glt_env.evaluate(kept[0], kept[1], games=2).games == 2


def test_the_metrics_load_in_pandas_and_tensorboard(tmp_path):
    run = train(small_config(tensorboard=True, out=tmp_path), progress=False)
    table = pandas.read_json(run / "metrics.jsonl", lines=True)
    events = EventAccumulator(str(run / "tensorboard")).Reload().Scalars("entropy")
    assert [event.step for event in events] == table["steps"].tolist()
    assert [event.value for event in events] == pytest.approx(table["entropy"].tolist())


def test_every_setting_and_metric_is_documented(small_run, tmp_path):
    documented = set(re.findall(r"`(\w+)`", PAGE.read_text()))
    others = [small_train(tmp_path / name, algorithm=name, steps=1) for name in ("mmd", "dmc")]
    metrics = {name for run in (small_run, *others) for name in rows(run)[0]}
    assert {*Config.__dataclass_fields__, *metrics} - documented == set()


def test_a_run_reads_its_folder(small_run, tmp_path):
    run = Run(small_run)
    assert (run.exists, run.finished, run.steps, run.config.width) == (True, True, 5184, 16)
    assert run.metrics() == rows(small_run)
    assert [row["total_decisions"] for row in run.metrics()] == np.cumsum(
        [row["decisions"] for row in rows(run.path)]
    ).tolist()
    assert not Run(tmp_path).exists


def test_the_logged_margins_are_those_of_the_saved_policy(small_run, tmp_path):
    def lowest(observation):
        return int(observation["action_mask"].argmax())

    run = small_train(tmp_path, eval_against=["ppo", small_run, lowest])
    seed, last = glt_env.derive_seed(0, "monitor"), rows(run)[-1]
    for name, opponent in {"ppo": "ppo", small_run.name: small_run, "lowest": lowest}.items():
        assert last[f"margin_vs_{name}"] == glt_env.evaluate(run, opponent, 32, seed, num_hands=1).margin
    assert [row["update"] for row in rows(run) if row["margin_vs_ppo"] is not None] == [1, 2, 4, 6]


def test_ppo_is_a_yardstick_only_where_one_is_shipped(small_run, tmp_path):
    assert Run(small_run).config.eval_against == ("heuristic", "ppo")
    run = small_train(tmp_path, game="greem", reveal_trump=True, steps=1, eval_against=None)
    assert Run(run).config.eval_against == ("heuristic",)


@pytest.mark.parametrize(("algorithm", "sample"), [("ppo", True), ("dmc", False)])
def test_a_small_deck_logs_the_nash_conv_of_the_policy_as_it_is_meant_to_play(algorithm, sample, small_run, tmp_path):
    run = small_train(tmp_path, num_players=2, suits=(2, 3, 4), algorithm=algorithm, steps=1)
    policy = glt_env.make_agent(run, glt_env.env(num_players=2, suits=(2, 3, 4)), sample=sample)
    assert rows(run)[-1]["nash_conv"] == pytest.approx(glt_env.nash_conv(policy).nash_conv)
    assert "nash_conv" not in rows(small_run)[-1]
