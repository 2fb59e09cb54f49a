"""Ctrl-C and SIGTERM. Either ends an update at once, but waits for a save."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import NoReturn


class StopSignals:
    def __init__(self) -> None:
        self.received: int | None = None
        self._deferring = False

    @contextmanager
    def catching(self, number: int) -> Iterator[None]:
        """Only the main thread can catch a signal, so elsewhere this does nothing."""
        if threading.current_thread() is not threading.main_thread():
            yield
            return
        previous = signal.signal(number, self._handle)
        try:
            yield
        finally:
            signal.signal(number, previous)

    @contextmanager
    def deferred(self) -> Iterator[None]:
        """Finish the block, and only then act on a signal."""
        was_deferring, self._deferring = self._deferring, True
        try:
            yield
        finally:
            self._deferring = was_deferring
        if self.received is not None and not was_deferring:
            self.leave()

    def leave(self) -> NoReturn:
        if self.received == signal.SIGINT:
            raise KeyboardInterrupt
        raise SystemExit(128 + signal.SIGTERM)

    def _handle(self, number: int, frame: FrameType | None) -> None:
        is_first = self.received is None  # a second signal must not cut short the save that the first one began
        self.received = self.received or number
        if is_first and not self._deferring:
            self.leave()
