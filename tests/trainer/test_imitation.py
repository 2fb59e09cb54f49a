"""Learning from records or from an agent, and staying near a teacher."""

import shutil

import numpy as np
import pytest

import glt_env
from tests.trainer.helpers import assert_alike, glt, no_terms, outcome, rows, small_flags, small_train, stop_at
from training import Run, resume
from training.algorithms.imitation import recorded_hands


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    file = tmp_path_factory.mktemp("records") / "games.jsonl.gz"
    glt_env.save_records(file, glt_env.match(["heuristic"] * 3, games=60, num_hands=3).records())
    return file


@pytest.mark.parametrize("teacher", ["records", "heuristic"])
def test_an_imitation_comes_to_agree_with_its_teacher_and_trains_the_critic(teacher, records, tmp_path):
    run = small_train(tmp_path, imitate=records if teacher == "records" else teacher, steps=80_000)
    log, env = rows(run), glt_env.batch_env(1)
    assert log[-1]["agreement"] > max(log[0]["agreement"] + 0.1, 0.65)
    policy, seen = glt_env.PolicyFile.load(run), glt_env.records_to_arrays(glt_env.load_records(records), states=True)
    values = glt_env.CompiledNetwork(env, policy.architecture).outputs(policy.weights, seen["states"], seen["masks"])[1]
    assert np.corrcoef(values[:, 0], seen["returns"])[0, 1] > 0.15


def test_it_resumes_exactly_unless_the_records_changed_and_its_twin_agrees(records, tmp_path):
    file = shutil.copy(records, tmp_path)
    straight = small_train(tmp_path / "a", imitate=[file], steps=2000)
    assert_alike(straight, small_train(tmp_path / "b", imitate=[file], steps=2000, loss=no_terms))
    first, second = (small_train(tmp_path / name, imitate=[file], steps=2000, callback=stop_at(1)) for name in "cd")
    assert outcome(resume(first, progress=False)) == outcome(straight)
    glt_env.save_records(file, glt_env.load_records(file, 100))
    with pytest.raises(ValueError, match="or the records have"):
        resume(second, progress=False)


def test_no_deal_is_both_learned_from_and_kept_aside(records, tmp_path):
    hands = recorded_hands(Run(small_train(tmp_path, imitate=records.parent, steps=1)).config)
    aside, learned = (
        {deal.tobytes() for deal in hands.facts["deal"][part]} for part in (hands.kept_aside, hands.to_learn)
    )
    assert (len(hands.facts), len(aside), len(learned)) == (60 * 3 * 3, 3, 177)


def test_an_anchor_keeps_self_play_near_its_start(small_run, tmp_path):
    def drift(name, anchor, **more):
        return rows(small_train(tmp_path / name, init=small_run, anchor=anchor, **more))[-1]["anchor_kl"]

    assert drift("held", 10) < drift("free", 1e-6) / 3
    drift("a", 0.5, steps=1500), drift("b", 0.5, steps=1500, loss=no_terms)
    assert_alike(tmp_path / "a", tmp_path / "b")


def test_the_command_takes_its_game_from_a_pbn_file(capsys, monkeypatch, tmp_path):
    monkeypatch.setattr("training.cli.train.FINAL_HANDS", 8)
    glt_env.save_records(tmp_path / "a.pbn", glt_env.match(["heuristic"] * 4, 4, game="bridge", num_hands=1).records())
    words = ["--imitate", tmp_path / "a.pbn", "--resume", tmp_path / "run", *small_flags(steps=1, games=4)]
    for _ in range(2):
        assert glt(capsys, "train", *words)[0] == 0
    assert Run(tmp_path / "run").config.game == "bridge"
    assert (tmp_path / "run/curve.png").exists()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"imitate": ["heuristic", "random"]}, "or else one agent"),
        ({"imitate": "heuristic", "algorithm": "dmc"}, "goes with the algorithm imitation"),
        ({"imitate": "heuristic", "entropy": 0.5}, "imitation would ignore it"),
        ({"anchor": 0.1}, "give init too"),
    ],
)
def test_settings_that_do_not_go_together_are_refused(settings, cause, tmp_path):
    with pytest.raises(ValueError, match=cause):
        small_train(tmp_path / "run", **settings)
    assert not (tmp_path / "run").exists()
