import json
import signal
import subprocess
import sys
import time
from unittest import mock

import torch

import glt_env
from training import Config, train
from training.cli import main as cli
from training.compiled.games import Games

SMALL = {"games": 32, "minibatch_size": 256, "width": 16, "threads": 2, "steps": 32 * 27 * 6}


def small_config(**changes):
    return Config(**SMALL | changes)


def small_train(out, network=None, loss=None, algorithm=None, callback=None, **changes):
    """A small run that takes no readings, which would cost more than its training."""
    settings = {"out": out, "eval_against": ()} | ({"width": None} if network else {}) | changes
    if isinstance(algorithm, str):
        settings["algorithm"], algorithm = algorithm, None
    return train(small_config(**settings), network, loss=loss, algorithm=algorithm, callback=callback, progress=False)


def no_terms(batch, output):
    """A loss that changes nothing, except that the gradient is taken in torch."""
    return {}


def small_flags(**changes):
    settings = {name: value for name, value in (SMALL | changes).items() if value is not None}
    return [word for name, value in settings.items() for word in (f"--{name.replace('_', '-')}", str(value))]


def glt(capsys, command, *words):
    """Run a command in this process, and return its status, output and errors."""
    status = 0
    try:
        cli.run(command, list(map(str, words)))
    except SystemExit as stop:
        status = stop.code
    return status, *capsys.readouterr()


def start(*words, module="training.selfplay", **options):
    command = [sys.executable, "-m", module, *map(str, words)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


def rows(folder):
    log = folder / "metrics.jsonl"
    return [json.loads(line) for line in log.read_text().split("\n")[:-1]] if log.exists() else []


def outcome(folder):
    """All of a run that must not depend on how often it was stopped."""
    policies = {file.name: file.read_bytes() for file in [folder / "policy.safetensors", *folder.glob("checkpoints/*")]}
    return policies, [row | {"seconds": None} for row in rows(folder)]


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file() and file.name != ".lock"}


def wait_for(condition, process):
    deadline = time.monotonic() + 240
    while not condition():
        assert process.poll() is None, process.communicate()
        assert time.monotonic() < deadline
        time.sleep(0.002)


def stop_at(update):
    """A callback that stops a run."""
    return lambda row: row["update"] == update


def interrupt_at(update):
    """A callback that presses Ctrl-C."""

    def interrupt(row):
        if row["update"] == update:
            signal.raise_signal(signal.SIGINT)

    return interrupt


def weights(folder):
    return {name: array.tobytes() for name, array in glt_env.PolicyFile.load(folder).weights.items()}


def assert_alike(first, second):
    """Two short runs have the same weights, but for rounding."""
    ours, theirs = (glt_env.PolicyFile.load(folder).weights for folder in (first, second))
    torch.testing.assert_close(ours, theirs, rtol=0, atol=2e-4)


def watch_deals(dealt):
    """A patch that lists every deal that training plays."""
    deal = Games.deal

    def watched(games, *arguments):
        deal(games, *arguments)
        dealt.extend(row["deal"].tobytes().hex() for row in games._tables.games)

    return mock.patch.object(Games, "deal", watched)


class Plain(torch.nn.Module):
    """A small network of one's own, which also guesses where the hidden cards are."""

    def __init__(self, env, width=16):
        super().__init__()
        self.body = torch.nn.Linear(env.observation_space["observation"].shape[0], width)
        self.head = torch.nn.Linear(width, len(env.action_names))
        self.belief = torch.nn.Linear(width, (env.num_players - 1) * len(env.card_names))
        self.value = torch.nn.Linear(env.state_space.shape[0], env.num_players)

    def forward(self, observations):
        hidden = self.body(observations).relu()
        return self.head(hidden), self.belief(hidden)


class Noisy(Plain):
    """Dropout and batch statistics are the state that a resume could lose."""

    def __init__(self, env, width=16):
        super().__init__(env, width)
        self.body = torch.nn.Sequential(self.body, torch.nn.BatchNorm1d(width), torch.nn.Dropout(0.2))
