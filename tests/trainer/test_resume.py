"""Stopping and resuming, with real processes and real signals."""

import errno
import io
import os
import random
import re
import shutil
import signal
import subprocess
import sys
from collections import deque
from itertools import count
from pathlib import Path

import pytest
import torch

import glt_env
import training
from tests.trainer.helpers import (
    contents,
    glt,
    interrupt_at,
    no_terms,
    outcome,
    rows,
    small_config,
    small_flags,
    small_train,
    start,
    stop_at,
    wait_for,
    weights,
)
from training import Run, resume, train
from training.run.trainer import Trainer

DATA = Path(__file__).parents[1] / "data"
FIXTURE = DATA / "run-v1"


@pytest.fixture(scope="module")
def stopped_run(tmp_path_factory):
    return small_train(tmp_path_factory.mktemp("stopped"), callback=stop_at(3))


@pytest.fixture
def stopped(stopped_run, tmp_path):
    return shutil.copytree(stopped_run, tmp_path / "run")


@pytest.mark.slow
def test_a_run_stopped_in_every_way_ends_as_one_that_never_stopped(tmp_path):
    settings = {"steps": 32 * 27 * 60, "save_every": 32 * 27 * 12}
    straight, folder = train(small_config(**settings, out=tmp_path / "straight"), progress=False), tmp_path / "é run"
    command = ["--resume", folder, *small_flags(**settings)]
    for number, updates in [(signal.SIGKILL, 0), (signal.SIGINT, 5), (signal.SIGKILL, 15), (signal.SIGTERM, 30)]:
        process = start(*command)
        wait_for(lambda: folder.exists() and len(rows(folder)) >= updates, process)  # noqa: B023
        process.send_signal(number)
        out, err = process.communicate(timeout=60)
        assert (folder / "config.toml").is_file()
        if number != signal.SIGKILL:
            assert (process.returncode, err) == (128 + number, "")
            assert f"--resume '{folder}'" in out
            assert Run(folder).steps == rows(folder)[-1]["steps"]
    moved = folder.rename(tmp_path / "moved")
    assert outcome(resume(moved, progress=False)) == outcome(straight)
    assert [row["update"] for row in rows(moved)] == list(range(1, 61))


@pytest.mark.parametrize(
    "changes",
    [
        {"against": "random", "precision": "float32", "threads": 1},
        {"game": "greem", "reward": "win", "num_hands": 2, "steps": 12_000, "epochs": 2, "precision": "bfloat16"},
    ],
    ids=["against", "greem"],
)
def test_other_kinds_of_run_resume_exactly(changes, tmp_path):
    straight = train(small_config(**changes, out=tmp_path / "a"), progress=False)
    with pytest.raises(KeyboardInterrupt):
        train(small_config(**changes, out=tmp_path / "b"), callback=interrupt_at(2), progress=False)
    assert len(rows(tmp_path / "b")) == 2
    assert outcome(resume(tmp_path / "b", progress=False)) == outcome(straight)


def test_a_time_budget_is_summed_over_resumes(tmp_path):
    small_train(tmp_path, steps=None, minutes=0.02, callback=stop_at(1))
    seconds = [row["seconds"] for row in rows(resume(tmp_path, progress=False))]
    assert seconds == sorted(seconds)
    assert all(time <= 1.2 for time in seconds[:-1])
    assert seconds[-1] >= 1.2


def test_the_folder_and_its_config_exist_before_torch_is_imported(tmp_path):
    script = f"""
import os, sys
from training.cli import main as cli
sys.addaudithook(lambda event, args: event == "import" and args[0] == "torch" and os._exit(7))
cli.run("train", {["--out", str(tmp_path / "run"), *small_flags()]!r})
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 7
    assert len(rows(resume(tmp_path / "run", progress=False))) == 6


@pytest.mark.parametrize("call", ["fsync", "replace"])
def test_a_save_may_fail_at_each_of_its_steps(call, monkeypatch, tmp_path):
    settings = {"steps": 32 * 27 * 2, "save_every": 32 * 27 * 2, "threads": 1, "eval_against": ()}
    straight, real = train(small_config(**settings, out=tmp_path / "straight"), progress=False), getattr(os, call)
    for failing in count():
        calls, folder = count(), tmp_path / str(failing)

        def full_disk(*arguments, calls=calls, failing=failing):
            if next(calls) == failing:
                raise OSError(errno.ENOSPC, "No space left on device")
            return real(*arguments)

        with monkeypatch.context() as patch:
            patch.setattr(os, call, full_disk)
            try:
                train(small_config(**settings, out=folder), progress=False)
                break
            except OSError as error:
                message = str(error)
        assert "No space left" in message
        assert str(folder) in message
        assert not list(tmp_path.rglob("*.partial"))
        if folder.exists():
            assert outcome(resume(folder, progress=False)) == outcome(straight)
    assert failing > 4


def test_a_loss_that_is_not_finite_stops_the_run_and_keeps_the_last_policy(monkeypatch, capsys, tmp_path):
    collect = Trainer.collect

    def poisoned(trainer, update, progress):
        if update == 3:
            trainer.model.value.bias.data.fill_(float("nan"))
        return collect(trainer, update, progress)

    monkeypatch.setattr(Trainer, "collect", poisoned)
    status, _, err = glt(capsys, "train", "--out", tmp_path, *small_flags())
    assert status == 1
    assert err.startswith("error: the algorithm ppo: the loss is not finite (nan) in update 4; the last save is intact")
    assert glt_env.PolicyFile.load(tmp_path).steps == 3 * 32 * 27


def test_two_trainers_cannot_take_one_folder(capsys, tmp_path):
    first = start("--out", tmp_path, *small_flags(steps=10**9, threads=1))
    try:
        wait_for(lambda: rows(tmp_path), first)
        status, _, err = glt(capsys, "train", "--resume", tmp_path)
        assert status == 2
        assert err.startswith(f"error: another trainer is using {tmp_path};")
    finally:
        first.kill()
        first.communicate()


def test_resuming_a_finished_run_says_so_and_changes_nothing(small_run, capsys):
    before = contents(small_run)
    assert resume(small_run) == small_run
    assert "finished already" in capsys.readouterr().out
    assert contents(small_run) == before


@pytest.mark.parametrize(
    ("file", "content", "words"),
    [
        ("state.safetensors", b"junk", "damaged"),
        ("metrics.jsonl", b"", "lost rows"),
        ("config.toml", b"version = 5", "newer glt-env"),
        ("config.toml", b"steps = 100", "not written by the trainer"),
    ],
)
def test_a_damaged_folder_is_refused(file, content, words, tmp_path):
    folder = shutil.copytree(FIXTURE, tmp_path / "run")
    (folder / file).write_bytes(content)
    before = contents(folder)
    with pytest.raises(ValueError, match=words):
        resume(folder)
    assert contents(folder) == before


@pytest.mark.parametrize("fixture", [FIXTURE, DATA / "run-v2"], ids=["version 1", "version 2"])
def test_a_released_run_folder_resumes(fixture, tmp_path):
    folder = resume(shutil.copytree(fixture, tmp_path / "run"), callback=stop_at(3), progress=False)
    assert rows(resume(folder, progress=False))[:2] == rows(fixture)
    assert [row["update"] for row in rows(folder)] == [1, 2, 3, 4]
    assert rows(folder)[-1]["total_decisions"] == sum(row["decisions"] for row in rows(folder))
    assert (folder / "config.toml").read_bytes() == (fixture / "config.toml").read_bytes()


class Remembering(training.PPO):
    """The algorithm of the fixture of version 3."""

    def start(self):
        self.offset, self.dice, self.rolls = torch.nn.Parameter(torch.zeros(())), random.Random(0), deque(maxlen=3)

    def loss(self, batch, output):
        return super().loss(batch, output)[0] + (self.offset - 1).square(), {"offset": self.offset}

    def after_update(self, metrics, progress):
        self.rolls.append(self.dice.random())


def test_a_run_folder_of_version_3_resumes_with_its_rules_and_its_algorithms_state(tmp_path):
    algorithm, dice = Remembering(), random.Random(0)
    run = Run(resume(shutil.copytree(DATA / "run-v3", tmp_path / "run"), algorithm=algorithm, progress=False))
    assert (run.config.game, run.config.rules["hand_size"], run.config.network) == ("oh_hell", 2, "history-network")
    assert list(algorithm.rolls) == [dice.random() for _ in range(4)][1:]
    offsets = [row["offset"] for row in run.metrics()]
    assert offsets == sorted(offsets)
    assert len(offsets) == 4


def test_a_run_folder_of_version_4_resumes_with_its_target_and_its_rewards_scale(tmp_path):
    stored = Run(DATA / "run-v4")
    run = Run(resume(shutil.copytree(stored.path, tmp_path / "run"), progress=False))
    assert (run.config.play_to, run.config.lopsided, run.config.reward_scale) == (30, 0.5, stored.config.reward_scale)
    assert run.metrics()[0] == stored.metrics()[0]
    assert run.metrics()[-1]["steps"] >= 600 > stored.metrics()[-1]["steps"]


@pytest.mark.parametrize(
    "resaved",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: text.rstrip().encode("utf-8-sig"),
        lambda text: text.replace("\n", "\n\n").encode(),
        lambda text: f'{text}{{"update": 4}}\n{{"upd'.encode(),
    ],
    ids=["CRLF", "UTF-16", "a mark and no last newline", "blank lines", "rows after the save"],
)
def test_a_log_that_an_editor_saved_resumes_as_a_clean_one(resaved, stopped, tmp_path):
    clean = shutil.copytree(stopped, tmp_path / "clean")
    log = stopped / "metrics.jsonl"
    log.write_bytes(resaved(log.read_text()))
    assert outcome(resume(stopped, progress=False)) == outcome(resume(clean, progress=False))


@pytest.mark.parametrize(
    ("file", "before", "after", "words"),
    [
        ("config.toml", b"seed = 0", b"seed = 1", "seed is 1 in .* but the run was trained with 0"),
        ("config.toml", b"steps = 5184", b"steps = 9999", "steps is 9999"),
        ("config.toml", b"games = 32", b"games = 16", "games is 16"),
        ("config.toml", b'reward = "margin"', b'reward = "points"', "reward is 'points'"),
        ("config.toml", b"version = 4", b'version = 4\nagainst = "random"', "against is 'random'"),
        ("metrics.jsonl", b'"update": 2', b'"update": 1', "lost rows"),
        ("metrics.jsonl", b'"update": 2', b"oops", "line 2"),
        ("state.safetensors", b'update\\": 3', b'update\\": 2', "checksum"),
        ("state.safetensors", bytes(64), b"\1" + bytes(63), "checksum"),
        ("state.safetensors", b'"format_version":"4"', b'"format_version":"5"', "newer glt-env"),
    ],
    ids=range(10),
)
def test_a_folder_whose_parts_no_longer_agree_is_refused(file, before, after, words, stopped):
    (stopped / file).write_bytes((stopped / file).read_bytes().replace(before, after, 1))
    edited = contents(stopped)
    with pytest.raises(ValueError, match=words):
        resume(stopped)
    assert contents(stopped) == edited


def test_an_edit_to_a_folder_of_version_1_is_refused_where_it_shows(tmp_path):
    config = shutil.copytree(FIXTURE, tmp_path / "run") / "config.toml"
    config.write_text(re.sub(r"games = \d+", "games = 3", config.read_text()))
    with pytest.raises(ValueError, match="has been edited"):
        resume(config.parent)


def test_the_hardware_settings_may_be_edited_with_a_warning(stopped, capsys):
    config = stopped / "config.toml"
    config.write_text(config.read_text().replace("threads = 2", "threads = 1"))
    assert len(rows(resume(stopped, progress=False))) == 6
    assert "threads is 1" in capsys.readouterr().err


def test_a_signal_halfway_through_learning_saves_the_update_before(tmp_path):
    late_calls = count()

    def interrupting(batch, output):
        if batch.progress >= 0.5 and next(late_calls) == 3:
            os.kill(os.getpid(), signal.SIGINT)
        return {}

    with pytest.raises(KeyboardInterrupt):
        small_train(tmp_path / "a", loss=interrupting, epochs=20, save_every=10**6)
    assert weights(tmp_path / "a") == weights(
        small_train(tmp_path / "b", loss=no_terms, epochs=20, callback=stop_at(3))
    )


def test_a_file_system_without_locks_gets_a_warning_and_no_marker(stopped, monkeypatch, capsys):
    def no_locks(*arguments):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", no_locks)
    assert Run(resume(stopped, progress=False)).finished
    assert "without locks" in capsys.readouterr().err


def test_a_closed_pipe_does_not_cost_a_run(stopped, monkeypatch):
    class Closed(io.StringIO):
        def write(self, text):
            raise BrokenPipeError

    monkeypatch.setattr(sys, "stdout", Closed())
    assert Run(resume(stopped)).finished


def test_the_draft_of_a_killed_trainer_is_cleared_away_in_time(tmp_path):
    old, fresh = tmp_path / ".old.0123abcd.partial", tmp_path / ".fresh.0123abcd.partial"
    for draft in (old, fresh):
        draft.mkdir()
    os.utime(old, (0, 0))
    small_train(tmp_path / "run", steps=1)
    assert list(tmp_path.glob(".*")) == [fresh]


def test_a_changed_opponent_is_refused_and_a_finished_run_needs_none(small_run, monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("training.cli.train.FINAL_HANDS", 60)
    shutil.copytree(small_run, "other")
    command = ["train", "--resume", "run", *small_flags(against="other", init="other")]
    train(small_config(against="other", init="other", out="run"), callback=stop_at(1), progress=False)
    shutil.copy(FIXTURE / "policy.safetensors", "other")
    before, (status, _, err) = contents(Path("run")), glt(capsys, *command)
    assert (status, "opponent's policy file has changed" in err, "--branch" in err) == (2, True, True)
    status, out, _ = glt(capsys, *command, "--branch", "branch")
    assert (status, contents(Path("run")), rows(Path("branch"))[0]) == (0, before, rows(Path("run"))[0])
    assert "other" in out.split("Opponent")[-1]
    shutil.rmtree("other")
    command[2] = "branch"
    assert glt(capsys, *command)[::2] == (0, "")
