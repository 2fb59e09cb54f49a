"""Ctrl-C and SIGTERM. Either ends a command or an update at once, but waits for a save."""

import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import FrameType
from typing import NoReturn

INTERRUPTED = 128 + signal.SIGINT
"""The exit status by which a shell knows that Ctrl-C ended a command."""
SECONDS_TO_TIDY_UP = 0.75
_SHOW_CURSOR = b"\x1b[?25h\n"


class Interrupts:
    def __init__(self) -> None:
        self.received: int | None = None
        self._heard: set[int] = set()
        self._deferring = False

    @contextmanager
    def catching(self, number: int) -> Iterator[None]:
        """A launcher's own handler is called once the block has tidied up. Only the main thread can catch a signal."""
        previous = signal.getsignal(number)
        if threading.current_thread() is not threading.main_thread() or previous is None:  # None is a handler in C
            yield
            return
        signal.signal(number, self._handle)
        try:
            yield
        finally:
            signal.signal(number, previous)
            if (
                number in self._heard
                and callable(previous)
                and previous not in (signal.default_int_handler, COMMAND._handle)
            ):
                previous(number, sys._getframe())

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

    def watch(self) -> None:
        """Catch Ctrl-C for the rest of the process, and end the process if it does not end by itself.

        Python runs a handler only between the main thread's bytecodes. Compilation or a large search can put that off
        for a long time, and Numba's compiler can swallow the exception. So a second thread hears of the signal
        directly. It does nothing while another handler is in place, as a run's is in order to save first.
        """
        is_unhandled = signal.getsignal(signal.SIGINT) is signal.default_int_handler  # a background job ignores it
        if is_unhandled and threading.current_thread() is threading.main_thread():
            sockets = socket.socketpair()
            sockets[1].setblocking(False)
            signal.set_wakeup_fd(sockets[1].fileno(), warn_on_full_buffer=False)
            signal.signal(signal.SIGINT, self._handle)
            if hasattr(os, "register_at_fork"):  # a child's signals must not end its parent
                os.register_at_fork(after_in_child=lambda: signal.set_wakeup_fd(-1))
            threading.Thread(target=self._end_the_process, args=sockets, name="interrupt watch", daemon=True).start()

    def _handle(self, number: int, frame: FrameType | None) -> None:
        is_first = self.received is None  # a second signal must not cut short the save that the first one began
        self.received = self.received or number
        self._heard.add(number)
        if self is COMMAND:  # where Python cannot pass the exception on, it would print a traceback instead
            sys.unraisablehook = lambda unraisable: None
        if is_first and not self._deferring:
            self.leave()

    def _end_the_process(self, reader: socket.socket, writer: socket.socket) -> None:
        while numbers := reader.recv(64):
            if signal.SIGINT in numbers and signal.getsignal(signal.SIGINT) == self._handle:
                time.sleep(SECONDS_TO_TIDY_UP)
                while self._deferring:
                    time.sleep(SECONDS_TO_TIDY_UP)
                with suppress(OSError):
                    if os.isatty(2):
                        os.write(2, _SHOW_CURSOR)  # a progress bar may have hidden it
                os._exit(INTERRUPTED)


COMMAND = Interrupts()
"""Those of the `glt` command. Each run has its own."""
