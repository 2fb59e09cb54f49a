"""Calling users' code so that whatever it raises reaches them, with the agent's name and the place."""

import os
import sysconfig
import traceback
from pathlib import Path

_PACKAGE = f"{Path(__file__).parents[1]}{os.sep}"
_LIBRARIES = (*(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")), "<frozen")
_NOTE = "It was raised by "

# A loop or a command takes these for a normal end, and would report on the games played so far.
_QUIET_ENDINGS = (StopIteration, StopAsyncIteration, GeneratorExit, SystemExit)


class UserCode:
    """Wraps a call, in a `with` block. An error keeps its type and gains a note; a quiet ending becomes an error.

    This is a class because `contextlib.contextmanager` gives StopIteration a meaning of its own.
    """

    def __init__(self, name: str) -> None:
        self._name = name

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if not isinstance(error, (Exception, *_QUIET_ENDINGS)) or _has_our_note(error):
            return
        note = f"{_NOTE}{self._name}{_place(error)}."
        if isinstance(error, _QUIET_ENDINGS):
            failure = RuntimeError(f"{self._name} raised {error!r}")
            failure.add_note(note)
            raise failure from error
        error.add_note(note)


def is_users(definition: object) -> bool:
    """Whether a class or a function was defined outside this package."""
    return not str(definition.__module__).startswith("glt_env.")


def _has_our_note(error: BaseException) -> bool:
    return any(note.startswith(_NOTE) for note in getattr(error, "__notes__", ()))


def _place(error: BaseException) -> str:
    """The last line that ran in the user's own files, or failing that in a library."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if not frame.filename.startswith(_PACKAGE)]
    own = [frame for frame in frames if not frame.filename.startswith(_LIBRARIES)] or frames
    return f" in {own[-1].name}, at line {own[-1].lineno} of {own[-1].filename}" if own else ""
