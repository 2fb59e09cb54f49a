"""The `glt` command, and how every command ends."""

import io
import os
import signal
import sys
from importlib import import_module

import glt_env

from ..terminal import printable

COMMANDS = {
    "train": "learn a policy by PPO self-play",
    "evaluate": "measure an agent against others",
    "compare": "compare groups of runs over their seeds",
    "tournament": "play every agent against every other",
    "exploit": "attack an agent, for a lower bound on its exploitability",
    "play": "play a game in the terminal",
    "replay": "write a game as one HTML page",
    "analyse": "list the costliest decisions in recorded games",
    "plot": "draw learning curves",
}
USAGE = "usage: glt COMMAND [--help]\n\n" + "\n".join(f"  {name:<12}{job}" for name, job in COMMANDS.items())
USER_ERROR = 2


def main() -> None:
    name, *argv = sys.argv[1:] or ["--help"]
    if name in COMMANDS:
        run(name, argv)
    elif name in ("-h", "--help", "--version"):
        print(f"glt-env {glt_env.__version__}" if name == "--version" else USAGE)
    else:
        print(f"error: there is no command {name!r}\n{USAGE}", file=sys.stderr)
        sys.exit(USER_ERROR)


def run(name: str, argv: list[str]) -> None:
    # For py:module:name. It comes last, so that a folder's own `training` cannot shadow ours.
    sys.path.append(os.getcwd())
    if isinstance(sys.stdout, io.TextIOWrapper):  # a path that the terminal cannot spell must not end a run
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        import_module(f".{name}", __package__).main(argv)
        sys.stdout.flush()
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except (ValueError, OSError, ModuleNotFoundError, FloatingPointError) as error:
        print(f"error: {printable(_message(error))}", file=sys.stderr)
        sys.exit(1 if isinstance(error, FloatingPointError | ConnectionError) else USER_ERROR)


def _message(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.strerror}: {error.filename}"
    return str(error)
