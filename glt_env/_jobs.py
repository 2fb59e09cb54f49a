"""Long jobs: sharing them among threads, and showing their progress. The compiled kernels and BLAS release the GIL."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from rich.console import Console
from rich.progress import Progress
from threadpoolctl import threadpool_limits

from ._checks import whole_number

MAX_THREADS = 256

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")


def thread_count(threads: int | None) -> int:
    """The number that the user asked for, or every core that the process may use."""
    if threads is not None:
        return whole_number("threads", threads, 1, MAX_THREADS)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_in_threads(
    work: Callable[[Task], Outcome], tasks: Iterable[Task], threads: int, cancelled: threading.Event | None = None
) -> Iterator[Outcome]:
    """Yield each task's outcome in order, with only a few tasks in hand at a time.

    Args:
        cancelled: is set once the outcomes are no longer wanted, as after an error or Ctrl-C. Long tasks should watch
            it, because nothing waits for them or stops them.
    """
    if threads == 1:
        # In a generator's own body a StopIteration becomes an error, whereas `map` would take it for the end.
        for task in tasks:
            yield work(task)
        return
    pool = ThreadPoolExecutor(threads)
    pending: deque[Future[Outcome]] = deque()
    try:
        with threadpool_limits(1, "blas"):
            for task in tasks:
                pending.append(pool.submit(work, task))
                if len(pending) > threads:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
    finally:
        if cancelled is not None:
            cancelled.set()
        pool.shutdown(wait=False, cancel_futures=True)


@contextmanager
def progress_bar(description: str, total: int, show: bool) -> Iterator[Callable[[int], None]]:
    """Gives a function that adds to the work done. The bar shows only on a terminal, and is erased at the end."""
    if not (show and sys.stderr is not None and sys.stderr.isatty()):
        yield lambda amount: None
        return
    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(description, total=total)
        yield lambda amount: bar.advance(task, amount)
