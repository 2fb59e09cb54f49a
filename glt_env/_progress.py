"""A progress bar for long jobs."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress


@contextmanager
def progress_bar(description: str, total: int, show: bool) -> Iterator[Callable[[int], None]]:
    """Gives a function that adds to the work done. The bar shows only on a terminal, and is erased at the end."""
    if not (show and sys.stderr is not None and sys.stderr.isatty()):
        yield lambda amount: None
        return
    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(description, total=total)
        yield lambda amount: bar.advance(task, amount)
