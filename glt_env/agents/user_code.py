"""Calling users' code so that whatever it raises reaches them, with its name and the place."""

import os
import site
import sysconfig
import traceback
from pathlib import Path

_OURS = tuple(f"{Path(__file__).parents[2] / package}{os.sep}" for package in ("glt_env", "training"))
_LIBRARIES = (sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages(), "<frozen")
_NOTE = "It was raised by "

# A loop or a command takes these for a normal end, and would report on the games played so far.
_QUIET_ENDINGS = (StopIteration, StopAsyncIteration, GeneratorExit, SystemExit)


class UserCode:
    """A `with` block around a call to a user's code, such as an agent or a loss.

    An error keeps its type, which callers such as Optuna rely on, and gains a note with the name and the line.
    `StopIteration` and `SystemExit` become a `RuntimeError`, since they could otherwise end a job quietly.

    Args:
        name: what to call the code, such as "the agent greedy".
        in_message: put the name in the error's message where that is possible, for callers that show no notes.
    """

    # This is a class because `contextlib.contextmanager` gives StopIteration a meaning of its own.

    def __init__(self, name: str, in_message: bool = False) -> None:
        self._name, self._in_message = name, in_message

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if not isinstance(error, (Exception, *_QUIET_ENDINGS)):
            return
        if any(note.startswith(_NOTE) for note in getattr(error, "__notes__", ())):
            return  # an inner block has named it already
        frames = self.frames(error) or _frames_outside(error, _OURS)
        place = f" in {frames[-1].name}, at line {frames[-1].lineno} of {frames[-1].filename}" if frames else ""
        note = f"{_NOTE}{self._name}{place}."
        if isinstance(error, _QUIET_ENDINGS):
            failure = RuntimeError(f"{self._name} raised {error!r}")
            failure.add_note(note)
            raise failure from error
        if self._in_message and error.args in ((), (str(error),)):
            line = f" ({os.path.basename(frames[-1].filename)}, line {frames[-1].lineno})" if frames else ""
            error.args = (f"{self._name}{line} raised {type(error).__name__}: {error}".removesuffix(": "),)
        if frames and not (self._in_message and self._name in str(error)):  # with no frames, the error is our own
            error.add_note(note)

    @staticmethod
    def frames(error: BaseException) -> list[traceback.FrameSummary]:
        """The part of an error's traceback that is neither in our packages nor in an installed library."""
        return _frames_outside(error, _OURS + _LIBRARIES)


def name_of(code: object) -> str:
    return str(getattr(getattr(code, "func", code), "__name__", type(code).__name__))


def _frames_outside(error: BaseException, folders: tuple[str, ...]) -> list[traceback.FrameSummary]:
    return [frame for frame in traceback.extract_tb(error.__traceback__) if not frame.filename.startswith(folders)]
