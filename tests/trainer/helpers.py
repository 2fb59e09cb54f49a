import json
import subprocess
import sys
import time

from training import Config
from training.cli import main as cli

SMALL = {"games": 32, "minibatch_size": 256, "width": 16, "threads": 2, "steps": 32 * 27 * 6}


def small_config(**changes):
    return Config(**SMALL | changes)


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
