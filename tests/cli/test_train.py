"""`glt train`."""

import json

import pytest

import glt_env
from tests.trainer.helpers import Plain, contents, glt, outcome, rows, small_config, small_flags, small_train, stop_at
from training import Config, Run, train
from training.cli import train as command

NETWORK = "py:tests.trainer.helpers:Plain"


@pytest.fixture(autouse=True)
def short_final_evaluation(monkeypatch):
    monkeypatch.setattr(command, "FINAL_HANDS", 60)


def test_flags_override_the_file(monkeypatch, capsys, tmp_path):
    seen = []
    monkeypatch.setattr(command, "train", lambda config, network: seen.append(config) or tmp_path)
    monkeypatch.setattr(command, "_conclude", lambda run, network: None)
    (tmp_path / "a.toml").write_text("steps = 5\nseed = 3\nclip = 0.1\ntensorboard = true")
    flags = ["--minutes=2", "--seed", "0", "--no-tensorboard", "--reveal-trump", "--save_every", "1.5e6"]
    assert glt(capsys, "train", "--config", tmp_path / "a.toml", *flags)[0] == 0
    assert seen == [Config(minutes=2, seed=0, clip=0.1, reveal_trump=True, save_every=1_500_000)]


def test_a_runs_own_config_starts_the_same_run_again(small_run, monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)
    status, out, _ = glt(capsys, "train", "--config", small_run / "config.toml")
    (folder,) = (tmp_path / "runs").iterdir()
    assert status == 0
    assert outcome(folder) == outcome(small_run)
    assert "\x1b" not in out
    assert "vs heuristic, " in out
    assert "vs ppo" in out
    assert out.endswith(f"Policy: runs/{folder.name}/policy.safetensors\n")
    assert (folder / "curve.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--num-players", 6], "from 2 to 5"),
        (["--game", "greem", "--num-players", 5], "from 3 to 4"),
        (["--tie-rule", "share"], "belongs to game='greem'"),
        (["--steps", 5, "--minutes", 1], "not both"),
        (["--steps", 0], "steps must be from 1"),
        (["--seed", -1], "seed must be from 0"),
        (["--games", 10**7], "games must be from"),
        (["--games", 2**18, "--reward", "win"], "the limit is"),
        (["--width", 4096, "--depth", 16], "over the limit"),
        (["--device", "cuda:99"], "no device cuda:99"),
        (["--against", "heuristc"], "Did you mean 'heuristic'"),
        (["--opponents", "self=1", "heuristc=1"], "Did you mean 'heuristic'"),
        (["--opponents", "self=0"], "one must be above zero"),
        (["--opponents", "self=1", "--against", "random"], "not both"),
        (["--eval-against", "nobody"], "nobody"),
        (["--algorithm", "dqn"], "one of ppo, mmd, dmc"),
        (["--algorithm", "dmc", "--clip", 0.1], "dmc would ignore it"),
        (["--kl-weight", 0.3], "a setting of mmd"),
        (["--lr", 0.1], "--learning-rate"),
        (["--network", "py:nowhere:Net"], "cannot load py:nowhere:Net"),
        (["--network", "resnet"], "py:module:name or one of suit-network"),
        (["--init", "heuristic"], "a policy file, a run folder or ppo"),
        (["--init", "nowhere"], "nowhere"),
        (["--init", "RUN", "--num-players", 4], "not for Good Little Tricks with 4 players"),
        (["--init", "RUN", "--width", 64], "has width 16"),
        (["--config", "nowhere.toml"], "cannot read the config nowhere.toml"),
        (["--resume", "nowhere"], "not a run folder"),
        (["--resume", "RUN", "--seed", 1], "has seed = 0, not 1"),
        (["--resume", "RUN", "--minutes", 1], "has minutes = None"),
        (["--resume", "RUN", "--out", "other"], "one folder"),
        (["--out", "RUN"], "holds a run already"),
        (["--out", "."], "not a new or empty folder"),
        (["--out", "notes.txt"], "not a new or empty folder"),
        (["--out", "notes.txt/run"], "notes.txt/run"),
    ],
    ids=str,
)
def test_a_mistake_exits_with_status_2_and_changes_no_file(flags, words, small_run, monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    before = contents(small_run)
    status, _, err = glt(capsys, "train", *(small_run if flag == "RUN" else flag for flag in flags))
    assert (status, err.count("\n")) == (2, 1)
    assert words in err
    assert [file.name for file in tmp_path.iterdir()] == ["notes.txt"]
    assert contents(small_run) == before


def test_a_requeued_job_can_repeat_its_command(small_run, capsys):
    flags = [*small_flags(), "--precision", "auto", "--game", "glt"]
    status, out, _ = glt(capsys, "train", "--resume", small_run, *flags)
    assert status == 0
    assert "finished already" in out


def test_a_pool_and_its_yardsticks_come_from_flags(capsys, tmp_path):
    flags = ["--opponents", "self=0.5", "past=0.3", "pimc:worlds=1=0.2", "--eval-against", "random"]
    assert glt(capsys, "train", "--resume", tmp_path / "run", *small_flags(steps="1k"), *flags)[0] == 0
    assert Run(tmp_path / "run").config.opponents == {"self": 0.5, "past": 0.3, "pimc:worlds=1": 0.2}
    assert [name for name in rows(tmp_path / "run")[0] if name.startswith("margin")] == ["margin_vs_random"]
    assert glt(capsys, "train", "--resume", tmp_path / "run", *flags)[0] == 0


def test_a_network_of_ones_own_resumes_and_plays_from_the_command_line(capsys, tmp_path):
    run = small_train(tmp_path / "run", Plain, callback=stop_at(2), eval_against=["random"])
    for words in (["--resume", run], ["--config", run / "config.toml", "--out", tmp_path / "again"]):
        status, _, err = glt(capsys, "train", *words)
        assert status == 2
        assert "tests.trainer.helpers:Plain" in err

    status, out, _ = glt(capsys, "train", "--resume", run, "--network", NETWORK)
    spec = out.splitlines()[-1].removeprefix("Policy: ")
    assert (status, spec) == (0, f"{run}/policy.safetensors:network={NETWORK}")
    report = json.loads(glt(capsys, "evaluate", spec, "--against", "random", "--games", 4, "--json")[1])
    assert report["results"][0]["margin"] == glt_env.evaluate(spec, "random", games=4).margin
    assert len(rows(small_train(tmp_path / "rival", against=spec))) == 6


def test_a_run_with_no_yardstick_ends_well_without_a_curve(capsys, tmp_path):
    (tmp_path / "a.toml").write_text("eval_against = []")
    status, out, _ = glt(
        capsys, "train", "--config", tmp_path / "a.toml", "--out", tmp_path / "a", *small_flags(steps=1)
    )
    assert (status, "Policy:" in out) == (0, True)


def test_a_config_that_was_made_in_python_may_name_a_network(tmp_path):
    run = train(small_config(network=NETWORK, width=None, steps=1, eval_against=(), out=tmp_path), progress=False)
    assert Run(run).labels["network"] == NETWORK.removeprefix("py:")
