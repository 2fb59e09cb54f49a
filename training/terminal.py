"""Output that leaves users' text as it is."""

import sys
from contextlib import suppress
from typing import TextIO

from rich.console import Console


def console(stderr: bool = False) -> Console:
    """A console that reads no markup in names. Away from a terminal it never wraps, so nothing is cut."""
    plain = Console(stderr=stderr, markup=False, highlight=False, emoji=False)
    if not plain.is_terminal:
        plain.width = 400
    return plain


def say(text: str, stream: TextIO | None = None) -> None:
    """Print, unless nobody is reading any more: a closed pipe must not cost a run."""
    with suppress(BrokenPipeError):
        print(printable(text), file=stream, flush=True)


def warn(message: str) -> None:
    say(f"warning: {message}", sys.stderr)


def printable(text: str) -> str:
    """The text with control characters spelled out, so that a name cannot steer the terminal."""
    return "".join(letter if letter.isprintable() or letter == "\n" else ascii(letter)[1:-1] for letter in text)
