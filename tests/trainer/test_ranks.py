"""Two ranks under torchrun, on the loopback interface."""

import json
import os
import signal
import socket
from pathlib import Path

import pytest
import torch

from tests.trainer.helpers import outcome, rows, small_config, small_flags, small_train, start, wait_for
from training import Run, train
from training.parallel.hardware import own_device

SCRIPT = Path(__file__).with_name("under_torchrun.py")


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def torchrun(*words, cwd):
    launch = ["--nnodes", 1, "--nproc-per-node", 2, "--master-addr", "127.0.0.1", "--local-addr", "127.0.0.1"]
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo", "PYTHONPATH": str(SCRIPT.parents[2])}
    return start(
        *launch, "--master-port", free_port(), *words, module="torch.distributed.run", cwd=cwd, env=environment
    )


def last_worker(process):
    return int(Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()[-1])


def finish(process):
    out, err = process.communicate(timeout=240)
    assert process.returncode == 0, err
    return out


@pytest.fixture(scope="module")
def launched(tmp_path_factory):
    """The folder in which one launch made several runs, and what each rank reported."""
    folder = tmp_path_factory.mktemp("ranks")
    out = finish(torchrun(SCRIPT, cwd=folder))
    return folder, out, [json.loads((folder / f"rank{rank}.json").read_text()) for rank in (0, 1)]


@pytest.mark.slow
def test_two_ranks_play_different_deals_and_end_with_the_weights_of_two_threads(launched, small_run):
    folder, out, (first, second) = launched
    assert len(set(first["deals"] + second["deals"])) == 6 * 32
    assert first["weights"] == second["weights"]
    assert out.count("Policy:") == 1
    assert outcome(folder / "plain") == outcome(small_run)


@pytest.mark.slow
def test_a_callback_stops_every_rank_and_all_state_resumes_exactly(launched):
    folder, _, (first, second) = launched
    assert (first["rows seen"], second["rows seen"]) == ([1, 2, 3], [])
    assert first["parts"] == second["parts"]
    assert first["sizes"] != second["sizes"]
    assert outcome(folder / "stopped") == outcome(folder / "straight")


@pytest.mark.slow
@pytest.mark.parametrize(("hook", "failing"), [("loss", 1), ("callback", 0)])
def test_a_hook_that_fails_on_one_rank_ends_the_other_and_is_named_there(hook, failing, launched):
    folder, _, reports = launched
    assert reports[failing][hook].startswith(f"ZeroDivisionError: the {hook} bad_{hook}")
    assert reports[1 - failing][hook].startswith(f"ConnectionError: rank {failing} failed with ZeroDivisionError")
    assert f"bad_{hook}" in reports[1 - failing][hook]
    assert Run(folder / hook).steps == 2 * 32 * 27


@pytest.mark.slow
def test_a_mistake_that_only_the_main_rank_sees_ends_the_other(launched):
    assert ["holds a run already" in report["taken"] for report in launched[2]] == [True, True]


def test_each_local_rank_takes_its_own_gpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 4)
    monkeypatch.setenv("LOCAL_RANK", "2")
    assert [own_device(name) for name in ("cuda", "cuda:1", "cpu")] == ["cuda:2", "cuda:1", "cpu"]


@pytest.mark.slow
def test_torchrun_restarts_a_run_that_lost_a_rank(tmp_path):
    settings, folder = {"steps": 32 * 27 * 100}, tmp_path / "run"
    command = ["-m", "training.selfplay", "--resume", folder, *small_flags(threads=1, **settings)]
    process = torchrun("--max-restarts", 1, *command, cwd=tmp_path)
    wait_for(lambda: len(rows(folder)) > 20, process)
    os.kill(last_worker(process), signal.SIGKILL)
    assert "Resuming from step" in finish(process)
    assert outcome(folder) == outcome(train(small_config(**settings, out=tmp_path / "straight"), progress=False))


@pytest.mark.slow
def test_two_ranks_resume_exactly_after_a_signal_and_after_losing_a_rank(tmp_path):
    settings, folder = {"steps": 32 * 27 * 300}, tmp_path / "run"
    command = ["-m", "training.selfplay", "--resume", folder, *small_flags(threads=1, **settings)]
    for number, updates in [(signal.SIGTERM, 20), (signal.SIGKILL, 100)]:
        process = torchrun(*command, cwd=tmp_path)
        wait_for(lambda: len(rows(folder)) > updates, process)  # noqa: B023
        os.kill(last_worker(process), number)
        process.communicate(timeout=60)
        assert process.returncode
    finish(torchrun(*command, cwd=tmp_path))
    assert outcome(folder) == outcome(train(small_config(**settings, out=tmp_path / "straight"), progress=False))
    assert "finished already" in finish(torchrun(*command, cwd=tmp_path))


@pytest.mark.slow
def test_two_ranks_agree_on_a_time_budget(tmp_path):
    finish(torchrun("-m", "training.selfplay", "--out", "run", *small_flags(steps=None, minutes=0.03), cwd=tmp_path))
    assert rows(tmp_path / "run")[-1]["seconds"] >= 1.8


@pytest.mark.slow
def test_two_ranks_learn_a_game_with_teams_and_bids_as_two_threads_do(tmp_path):
    settings = {"game": "spades", "against": "heuristic", "steps": 32 * 56 * 2}
    script = f"from tests.trainer.helpers import small_train; small_train('ranks', threads=1, **{settings})"
    (tmp_path / "script.py").write_text(script)
    finish(torchrun("script.py", cwd=tmp_path))
    assert outcome(tmp_path / "ranks") == outcome(small_train(tmp_path / "threads", **settings))
