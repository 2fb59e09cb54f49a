"""The `glt` command, and how every command starts and ends."""

import os
import signal
import sys
import traceback
import warnings
from importlib import import_module

import glt_env
from glt_env._checks import closest_name

from ..interrupts import COMMAND, INTERRUPTED
from ..terminal import printable
from .streams import protect_streams

COMMANDS = {
    "train": "train a policy",
    "evaluate": "measure agents against opponents",
    "compare": "compare groups of training runs, with one run for each seed",
    "tournament": "play every agent against every other",
    "exploit": "measure how much a best response gains against an agent",
    "play": "play a game in the terminal",
    "serve": "open a card table in the browser",
    "study": "show how people did against each agent",
    "replay": "write a game as an HTML page",
    "analyse": "list the costliest decisions in recorded games",
    "advise": "value each move, given your own cards and the play so far",
    "plot": "draw learning curves",
}
USAGE = "usage: glt COMMAND [--help]\n\n" + "\n".join(f"  {name:<12}{job}" for name, job in COMMANDS.items())
BAD_INPUT, FAILED = 2, 1
"""Exit statuses."""
MOST_FRAMES_SHOWN = 6


def main() -> None:
    name, *argv = sys.argv[1:] or ["--help"]
    launch(name, argv)


def launch(name: str, argv: list[str]) -> None:
    """Run a command as the whole process: Ctrl-C ends it promptly, and a closed pipe does not end it."""
    output = protect_streams()
    warnings.formatwarning = lambda message, *where, **more: f"warning: {printable(str(message))}\n"
    COMMAND.watch()
    try:
        run(name, argv)
    except Exception:
        if COMMAND.received is None:  # Ctrl-C during an import or a compilation can surface as any error
            raise
        sys.exit(INTERRUPTED)
    sys.stdout.flush()
    if output and output.loss:
        print(f"error: the command finished, but its output was lost: {output.loss.strerror}", file=sys.stderr)
        sys.exit(FAILED)


def run(name: str, argv: list[str]) -> None:
    """Run a command, and turn a failure into a message and an exit status."""
    if os.getcwd() not in sys.path:
        # For py:module:name. It comes last, so that a folder's own `training` cannot shadow ours.
        sys.path.append(os.getcwd())
    try:
        _dispatch(name, argv)
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except (Exception, SystemExit) as error:
        if (failure := _explained(error)) is None:
            raise
        message, status = failure
        print(f"error: {printable(message.rstrip())}", file=sys.stderr)
        sys.exit(status)


def _dispatch(name: str, argv: list[str]) -> None:
    if name in COMMANDS:
        import_module(f".{name}", __package__).main(argv)
    elif name in ("-h", "--help", "help"):
        print(USAGE)
    elif name == "--version":
        print(f"glt-env {glt_env.__version__}")
    else:
        meant = closest_name(name, COMMANDS)
        advice = f"Did you mean {meant}?" if meant else f"The commands are {', '.join(COMMANDS)}."
        raise ValueError(f"there is no command {name!r}. {advice}")


def _explained(error: Exception | SystemExit) -> tuple[str, int] | None:
    """The message and status for a failure that the user can mend. None is a plain exit, or a bug of ours."""
    frames = (error.__cause__ and glt_env.UserCode.frames(error.__cause__)) or glt_env.UserCode.frames(error)
    notes = "".join(f"{note}\n" for note in getattr(error, "__notes__", ()))
    place = notes + "".join(traceback.format_list(frames[-MOST_FRAMES_SHOWN:]))
    if isinstance(error, SystemExit):
        if frames and error.code not in (INTERRUPTED, 128 + signal.SIGTERM):
            return f"your code called exit({error.code!r}) before the command had finished.\n{place}", FAILED
    elif isinstance(error, FloatingPointError | ValueError | OSError | ModuleNotFoundError):
        text = f"{error.strerror}: {error.filename}" if isinstance(error, OSError) and error.filename else str(error)
        status = FAILED if isinstance(error, FloatingPointError | ConnectionError) else BAD_INPUT
        return f"{text or type(error).__name__}\n{place}", status
    elif place or isinstance(error, MemoryError):
        return f"{type(error).__name__}: {error}\n{place}", FAILED
    return None
