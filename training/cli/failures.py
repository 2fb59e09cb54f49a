"""What a command says when it fails."""

import inspect
import signal
import site
import sysconfig
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import glt_env

BAD_INPUT, FAILED = 2, 1
"""Exit statuses."""
MOST_FRAMES_SHOWN = 6
_STOPPED_BY_A_SIGNAL = (128 + signal.SIGINT, 128 + signal.SIGTERM)


class Failure(NamedTuple):
    message: str
    status: int


def explain(error: Exception | SystemExit) -> Failure | None:
    """The message for a failure that the user can mend. None means a plain exit, or a bug that needs its traceback."""
    frames = _frames_in_users_code(error)
    notes = "".join(f"{note}\n" for note in getattr(error, "__notes__", ()))
    place = (notes + "".join(traceback.format_list(frames[-MOST_FRAMES_SHOWN:]))).rstrip()
    if isinstance(error, SystemExit):
        if frames and error.code not in _STOPPED_BY_A_SIGNAL:
            return Failure(f"your code called exit({error.code!r}) before the command had finished.\n{place}", FAILED)
        return None
    if isinstance(error, FloatingPointError | ConnectionError):
        status = FAILED
    elif isinstance(error, ValueError | OSError | ModuleNotFoundError):
        status = BAD_INPUT
    elif place or isinstance(error, MemoryError):
        return Failure(f"{type(error).__name__}: {error}\n{place}".rstrip(), FAILED)
    else:
        return None
    message = f"{error.strerror}: {error.filename}" if isinstance(error, OSError) and error.filename else str(error)
    return Failure(f"{message or type(error).__name__}\n{place}".rstrip(), status)


def _frames_in_users_code(error: BaseException) -> list[traceback.FrameSummary]:
    """The frames that are neither ours nor an installed library's, from the deepest cause that has any."""
    ours = [Path(inspect.getfile(glt_env)).parent, Path(__file__).parents[1]]
    libraries = [sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages()]
    folders = [folder.resolve() for folder in [*ours, *map(Path, libraries)]]

    def is_users(frame: traceback.FrameSummary) -> bool:
        file = Path(frame.filename).resolve()
        return file.is_file() and not any(file.is_relative_to(folder) for folder in folders)

    for cause in reversed(list(_causes(error))):
        if frames := list(filter(is_users, traceback.extract_tb(cause.__traceback__))):
            return frames
    return []


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__
