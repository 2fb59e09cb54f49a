"""Standard output and error that never end a command."""

import errno
import io
import os
import sys
from typing import IO, TYPE_CHECKING, TextIO

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

# A pipe that its reader closed (Windows says EINVAL), or a terminal that was hung up.
_NOBODY_IS_READING = (errno.EPIPE, errno.EINVAL, errno.ECONNRESET, errno.EIO)


class ForgivingOutput(io.RawIOBase):
    """Passes bytes on until a write fails, and drops the rest, so that `glt train | head` still trains and saves."""

    def __init__(self, raw: IO[bytes]) -> None:
        self._raw = raw
        self._failure: OSError | None = None

    @property
    def loss(self) -> OSError | None:
        """Why output that somebody wanted was dropped: a full disk, for instance, but not a closed pipe."""
        return None if self._failure is None or self._failure.errno in _NOBODY_IS_READING else self._failure

    def write(self, data: "ReadableBuffer") -> int:
        if self._failure is None:
            try:
                return self._raw.write(data)
            except OSError as error:
                self._failure = error
        return memoryview(data).nbytes

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._raw.fileno()

    def isatty(self) -> bool:
        return self._raw.isatty()


def protect_streams() -> ForgivingOutput | None:
    """Replace the process's own output and error for good, and return the new output. A redirected one is kept."""
    output = None
    if sys.stdout is sys.__stdout__:
        sys.stdout, output = _protected(sys.stdout)
    if sys.stderr is sys.__stderr__:
        sys.stderr, _ = _protected(sys.stderr)
    return output


def _protected(stream: TextIO | None) -> tuple[TextIO, ForgivingOutput]:
    if stream is None:  # the process was started with this stream closed
        output, encoding = ForgivingOutput(io.FileIO(os.devnull, "w")), "utf-8"
    else:
        stream.flush()
        output, encoding = ForgivingOutput(getattr(stream.buffer, "raw", stream.buffer)), stream.encoding
    # With backslashreplace, a name that the terminal's encoding cannot spell is no error.
    text = io.TextIOWrapper(io.BufferedWriter(output), encoding, errors="backslashreplace", line_buffering=True)
    return text, output
