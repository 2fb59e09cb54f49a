import os
import signal
import threading

import pytest

# The tests run two at a time, so more threads in each would only wait for one another.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # where a test asks for more, they must not spin

# A shell's background job starts with Ctrl-C ignored, and so would every process that a test interrupts.
if signal.getsignal(signal.SIGINT) == signal.SIG_IGN and threading.current_thread() is threading.main_thread():
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def no_watch_on_ctrl_c(monkeypatch):
    """A command that a test runs in this process must not end the process when a later test presses Ctrl-C."""
    monkeypatch.setattr("training.interrupts.COMMAND.watch", lambda: None)


@pytest.fixture(scope="session")
def small_run(tmp_path_factory):
    """A finished three-player run. Copy it before changing it."""
    from tests.trainer.helpers import small_config
    from training import train

    return train(small_config(out=tmp_path_factory.mktemp("small run")), progress=False)
