"""Ctrl-C ends a command promptly, whatever the command is doing.

Python raises KeyboardInterrupt only between the main thread's bytecodes. Compilation or a large search can put that off
for a long time, and Numba's compiler can swallow the exception. So a second thread hears of the signal directly, gives
the command a moment to tidy up, and then ends the process.
"""

import os
import signal
import socket
import sys
import threading
import time
from contextlib import suppress
from types import FrameType

INTERRUPTED = 128 + signal.SIGINT
"""The exit status by which a shell knows that Ctrl-C ended a command."""
SECONDS_TO_TIDY_UP = 0.75
SAVING = threading.Lock()
"""A command holds this while it saves work after Ctrl-C, and the process is not ended until it lets go."""
_SHOW_CURSOR = b"\x1b[?25h\n"


class InterruptWatch:
    """Watches for Ctrl-C for the rest of the process.

    It does nothing while other code has a handler of its own in place, as the trainer has in order to save first.
    """

    def __init__(self) -> None:
        self.interrupted = False
        is_unhandled = signal.getsignal(signal.SIGINT) is signal.default_int_handler  # a background job ignores it
        if is_unhandled and threading.current_thread() is threading.main_thread():
            self._reader, self._writer = socket.socketpair()
            self._writer.setblocking(False)
            signal.set_wakeup_fd(self._writer.fileno(), warn_on_full_buffer=False)
            signal.signal(signal.SIGINT, self._interrupt)
            if hasattr(os, "register_at_fork"):  # a child's signals must not end its parent
                os.register_at_fork(after_in_child=lambda: signal.set_wakeup_fd(-1))
            threading.Thread(target=self._watch, name="interrupt watch", daemon=True).start()

    def _interrupt(self, number: int, frame: FrameType | None) -> None:
        self.interrupted = True
        # Where Python cannot pass the exception on, it would print a traceback instead.
        sys.unraisablehook = lambda unraisable: None
        raise KeyboardInterrupt

    def _watch(self) -> None:
        while numbers := self._reader.recv(64):
            if signal.SIGINT in numbers and signal.getsignal(signal.SIGINT) == self._interrupt:
                time.sleep(SECONDS_TO_TIDY_UP)
                SAVING.acquire()
                with suppress(OSError):
                    if os.isatty(2):
                        os.write(2, _SHOW_CURSOR)  # a progress bar may have hidden it
                os._exit(INTERRUPTED)
