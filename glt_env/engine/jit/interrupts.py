"""Ctrl-C during compilation.

Python raises KeyboardInterrupt wherever it happens to be. Inside one of LLVM's callbacks or destructors, the exception
is printed and lost, and compiling goes on. So the signal is held, and delivered between two of Numba's passes.
"""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType

from numba.core import event

Handler = Callable[[int, FrameType | None], object]
_SAFE_POINT = "glt_env:safe_point"


def safe_point() -> None:
    """Deliver a held signal here too. One of Numba's passes, which runs LLVM on a whole kernel, takes seconds."""
    event.start_event(_SAFE_POINT)


class _HeldSignal(event.Listener):
    def __init__(self, handler: Handler) -> None:
        self._handler, self._pending = handler, False

    def hold(self, number: int, frame: FrameType | None) -> None:
        self._pending = True

    def deliver(self) -> None:
        if self._pending:
            self._pending = False
            self._handler(signal.SIGINT, None)

    def on_start(self, started: event.Event) -> None:
        self.deliver()

    def on_end(self, ended: event.Event) -> None:
        """Delivery waits for the next pass to start, so that a finished kernel still reaches the cache."""


@contextmanager
def interruptible() -> Iterator[None]:
    handler = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(handler):
        yield
        return
    held = _HeldSignal(handler)
    signal.signal(signal.SIGINT, held.hold)
    try:
        with event.install_listener("numba:run_pass", held), event.install_listener(_SAFE_POINT, held):
            yield
    finally:
        signal.signal(signal.SIGINT, handler)
        held.deliver()
