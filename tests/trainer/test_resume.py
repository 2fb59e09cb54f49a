"""Stopping and resuming, with real processes and real signals."""

import errno
import os
import shutil
import signal
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest

import glt_env
from tests.trainer.helpers import contents, glt, outcome, rows, small_config, small_flags, start, wait_for
from training import resume, train
from training.books import Books
from training.ppo import Learner
from training.run_folder import RunFolder

FIXTURE = Path(__file__).parents[1] / "data" / "run-v1"


def stop_after(monkeypatch, updates):
    record = Books.record

    def interrupted(books, *row):
        record(books, *row)
        if books._position.update in updates:
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(Books, "record", interrupted)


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
            assert RunFolder(folder).saved()[0].update == len(rows(folder))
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
def test_other_kinds_of_run_resume_exactly(changes, monkeypatch, tmp_path):
    straight = train(small_config(**changes, out=tmp_path / "a"), progress=False)
    stop_after(monkeypatch, [2])
    with pytest.raises(KeyboardInterrupt):
        train(small_config(**changes, out=tmp_path / "b"), progress=False)
    assert len(rows(tmp_path / "b")) == 2
    assert outcome(resume(tmp_path / "b", progress=False)) == outcome(straight)


def test_a_time_budget_is_summed_over_resumes(monkeypatch, tmp_path):
    stop_after(monkeypatch, [1])
    with pytest.raises(KeyboardInterrupt):
        train(small_config(steps=None, minutes=0.02, out=tmp_path), progress=False)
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
    settings = {"steps": 32 * 27 * 2, "save_every": 32 * 27 * 2, "threads": 1}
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
    update = Learner.update

    def poisoned(learner, number, *rest, **options):
        if number == 3:
            learner.model.value.bias.data.fill_(float("nan"))
        return update(learner, number, *rest, **options)

    monkeypatch.setattr(Learner, "update", poisoned)
    status, _, err = glt(capsys, "train", "--out", tmp_path, *small_flags())
    assert (status, err) == (1, "error: the loss is not finite in update 4; the last save is intact\n")
    assert glt_env.PolicyFile.load(tmp_path).steps == 3 * 32 * 27


def test_two_trainers_cannot_take_one_folder(capsys, tmp_path):
    first = start("--out", tmp_path, *small_flags(steps=10**9, threads=1))
    try:
        wait_for(lambda: rows(tmp_path), first)
        assert glt(capsys, "train", "--resume", tmp_path)[::2] == (2, f"error: another trainer is using {tmp_path}\n")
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
        ("config.toml", b"version = 2", "newer glt-env"),
        ("config.toml", b"steps = 100", "no trainer wrote"),
    ],
)
def test_a_damaged_folder_is_refused(file, content, words, tmp_path):
    folder = shutil.copytree(FIXTURE, tmp_path / "run")
    (folder / file).write_bytes(content)
    before = contents(folder)
    with pytest.raises(ValueError, match=words):
        resume(folder)
    assert contents(folder) == before


def test_a_run_folder_of_version_1_resumes(tmp_path):
    folder = resume(shutil.copytree(FIXTURE, tmp_path / "run"), progress=False)
    assert rows(folder)[:2] == rows(FIXTURE)
    assert [row["update"] for row in rows(folder)] == [1, 2, 3, 4]


def test_a_changed_opponent_is_pointed_out_and_a_finished_run_needs_none(small_run, monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(small_run, "other")
    command = ["train", "--resume", "run", *small_flags(against="other", init="other")]
    stop_after(monkeypatch, [1])
    assert glt(capsys, *command)[0] == 130
    shutil.copy(FIXTURE / "policy.safetensors", "other")
    assert "opponent's policy file has changed" in glt(capsys, *command)[2]
    shutil.rmtree("other")
    assert glt(capsys, *command)[::2] == (0, "")
