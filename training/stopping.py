"""Ctrl-C and SIGTERM: finish the step in hand, save, and only then exit."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn


class StopRequest:
    def __init__(self) -> None:
        self.signal: int | None = None
        self.deferred = False
        """Until there is something to save, a signal stops the run at once."""

    def __bool__(self) -> bool:
        return self.signal is not None

    def leave(self) -> NoReturn:
        if self.signal == signal.SIGINT:
            raise KeyboardInterrupt
        raise SystemExit(128 + signal.SIGTERM)

    def _handle(self, number: int, frame: Any) -> None:
        self.signal = number
        if not self.deferred:
            self.leave()


@contextmanager
def stop_requests() -> Iterator[StopRequest]:
    request = StopRequest()
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    previous = {number: signal.signal(number, request._handle) for number in numbers}
    try:
        yield request
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
