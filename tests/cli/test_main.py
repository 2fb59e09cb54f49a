"""How every command ends: on a mistake, an error in the user's code, a closed pipe or Ctrl-C."""

import os
import signal
import subprocess
import sys

import pytest

from tests.trainer.helpers import glt

unix_only = pytest.mark.skipif(os.name != "posix", reason="it uses Unix signals and devices")

OWN_CODE = """import sys

import numpy


def reshapes(observation):
    return numpy.zeros(3).reshape(2)


def looks_up(observation):
    return observation["cards"]


def stops(observation):
    return next(iter([]))


def exits(observation):
    sys.exit(0)
"""

# A stand-in for a command, run by the real entry point.
LAUNCH = """
import sys, types
from training.cli.main import main
sys.modules["training.cli.plot"] = module = types.ModuleType("plot")
exec(sys.argv.pop(), vars(module))
main()
"""


def launch(source, **streams):
    return subprocess.Popen([sys.executable, "-c", LAUNCH, "plot", source], stderr=subprocess.PIPE, **streams)


def test_a_mistyped_command_gets_a_suggestion(capsys):
    assert glt(capsys, "analyze") == (2, "", "error: there is no command 'analyze'. Did you mean analyse?\n")


@pytest.mark.parametrize(
    "words",
    [
        ["evaluate", "{}", "--games", 1],
        ["tournament", "random", "{}", "--games", 1],
        ["compare", "--group", "a", "{}", "--games", 1],
        ["replay", "--agents", "{}"],
    ],
    ids=lambda words: words[0],
)
@pytest.mark.parametrize(
    ("name", "line", "kind"),
    [("reshapes", 7, "cannot reshape"), ("looks_up", 11, "KeyError"), ("stops", 15, "StopIter"), ("exits", 19, "Exit")],
)
def test_a_failure_in_the_users_code_is_shown_with_its_place(words, name, line, kind, capsys, monkeypatch, tmp_path):
    (tmp_path / "own_bots.py").write_text(OWN_CODE)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    status, out, err = glt(capsys, *(str(word).format(f"py:own_bots:{name}") for word in words))
    del sys.modules["own_bots"]
    assert (bool(status), out) == (True, "")
    assert kind in err.splitlines()[0]
    assert f'own_bots.py", line {line}, in {name}' in err
    assert f"the agent py:own_bots:{name}" in err or f"the agent {name}" in err
    assert err.count('File "') == 1


TALKS_THEN_SAVES = """
import sys
def main(argv):
    for line in range(10_000):
        print(line)
    print("saved", file=sys.stderr)
"""


def test_a_command_goes_on_when_its_pipe_is_closed():
    reader, writer = os.pipe()
    os.close(reader)
    with launch(TALKS_THEN_SAVES, stdout=writer) as process:
        os.close(writer)
        assert (process.stderr.read().strip(), process.wait()) == (b"saved", 0)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="it needs a device that is always full")
def test_output_that_a_full_disk_lost_is_reported_at_the_end():
    with open("/dev/full", "wb") as full, launch(TALKS_THEN_SAVES, stdout=full) as process:
        saved, error = process.stderr.read().decode().splitlines()
    assert (saved, process.returncode) == ("saved", 1)
    assert "output was lost: No space left" in error


BUSY = {
    "in Python": "while True: pass",
    "in compiled code": "hashlib.pbkdf2_hmac('sha256', b'', b'', 2**31 - 1)",
    "swallowing the exception": "[Slow() and None for _ in range(1000)]",
    "waiting for a thread": "threading.Thread(target=time.sleep, args=[1000]).start(); time.sleep(1000)",
}


@unix_only
@pytest.mark.parametrize("work", BUSY.values(), ids=BUSY)
def test_ctrl_c_ends_a_command_that_would_never_stop(work):
    source = f"""
import hashlib, os, signal, threading, time
class Slow:
    def __del__(self):
        time.sleep(1)
def main(argv):
    threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
    {work}
"""
    with launch(source, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        try:
            assert (process.communicate(timeout=60)[1], process.returncode) == (b"", 130)
        finally:
            process.kill()


SAVES = {
    "with its own handler": """
    signal.signal(signal.SIGINT, lambda *_: None)
    signal.raise_signal(signal.SIGINT)
    save()""",
    "deferring": """
    with COMMAND.deferred():
        try:
            signal.raise_signal(signal.SIGINT)
        finally:
            save()""",
}


@unix_only
@pytest.mark.parametrize("body", SAVES.values(), ids=SAVES)
def test_ctrl_c_waits_for_a_command_that_is_saving(body):
    source = f"""
import signal, sys, time
from training.interrupts import COMMAND, SECONDS_TO_TIDY_UP
def save():
    time.sleep(2 * SECONDS_TO_TIDY_UP)
    print("saved", file=sys.stderr)
def main(argv):{body}
"""
    with launch(source, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        assert process.stderr.read() == b"saved\n"
