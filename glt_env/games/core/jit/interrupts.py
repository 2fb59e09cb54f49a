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
        with event.install_listener("numba:run_pass", held):
            yield
    finally:
        signal.signal(signal.SIGINT, handler)
        held.deliver()
