"""Two ranks under torchrun, on the loopback interface."""

import json
import os
import signal
import socket

import pytest

from tests.trainer.helpers import outcome, rows, small_config, small_flags, start, wait_for
from training import train

WATCHED_TRAINER = """
import hashlib, json, os, sys
import glt_env
from training import ppo
from training.cli import main as cli

seen, reset, update = {"deals": []}, glt_env.BatchEnv.reset, ppo.Learner.update

def watched_reset(batch, seed=None, options=None):
    step = reset(batch, seed, options)
    if isinstance(seed, int) and seed:
        seen["deals"] += [hashlib.sha256(state).hexdigest() for state in batch.state()]
    return step

def watched_update(learner, *arguments, **options):
    metrics = update(learner, *arguments, **options)
    seen["weights"] = [weight.flatten().tolist() for weight in learner.optimiser.weights().values()]
    return metrics

glt_env.BatchEnv.reset, ppo.Learner.update = watched_reset, watched_update
cli.run("train", sys.argv[1:])
json.dump(seen, open(f"rank{os.environ['RANK']}.json", "w"))
"""


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def torchrun(*words, cwd):
    launch = ["--nnodes", 1, "--nproc-per-node", 2, "--master-addr", "127.0.0.1", "--local-addr", "127.0.0.1"]
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo"}
    return start(
        *launch, "--master-port", free_port(), *words, module="torch.distributed.run", cwd=cwd, env=environment
    )


def finish(process):
    out, err = process.communicate(timeout=240)
    assert process.returncode == 0, err
    return out


def test_two_ranks_play_different_deals_and_end_with_the_weights_of_two_threads(small_run, tmp_path):
    (tmp_path / "watched.py").write_text(WATCHED_TRAINER)
    out = finish(torchrun("watched.py", *small_flags(threads=1), cwd=tmp_path))
    first, second = (json.loads((tmp_path / f"rank{rank}.json").read_text()) for rank in (0, 1))
    assert len(set(first["deals"] + second["deals"])) == 6 * 32
    assert first["weights"] == second["weights"]
    assert out.count("Policy:") == 1
    (folder,) = (tmp_path / "runs").iterdir()
    assert outcome(folder) == outcome(small_run)


@pytest.mark.slow
def test_two_ranks_resume_exactly_after_a_signal_and_after_losing_a_rank(tmp_path):
    settings, folder = {"steps": 32 * 27 * 300}, tmp_path / "run"
    command = ["-m", "training.selfplay", "--resume", folder, *small_flags(threads=1, **settings)]
    for number, updates in [(signal.SIGTERM, 20), (signal.SIGKILL, 100)]:
        process = torchrun(*command, cwd=tmp_path)
        wait_for(lambda: len(rows(folder)) > updates, process)  # noqa: B023
        with open(f"/proc/{process.pid}/task/{process.pid}/children") as children:
            os.kill(int(children.read().split()[-1]), number)
        process.communicate(timeout=60)
        assert process.returncode
    finish(torchrun(*command, cwd=tmp_path))
    assert outcome(folder) == outcome(train(small_config(**settings, out=tmp_path / "straight"), progress=False))
    assert "finished already" in finish(torchrun(*command, cwd=tmp_path))


@pytest.mark.slow
def test_two_ranks_agree_on_a_time_budget(tmp_path):
    finish(torchrun("-m", "training.selfplay", "--out", "run", *small_flags(steps=None, minutes=0.03), cwd=tmp_path))
    assert rows(tmp_path / "run")[-1]["seconds"] >= 1.8
