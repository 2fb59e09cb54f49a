"""Long jobs: sharing them among threads, and showing their progress. The compiled kernels and BLAS release the GIL."""

import os
import sys
import threading
import warnings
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
    return min(cpu_count(), MAX_THREADS) if threads is None else whole_number("threads", threads, 1, MAX_THREADS)


def cpu_count() -> int:
    """How many cores this process may use, which is the default number of threads.

    It keeps to the processor affinity, a container's quota, `SLURM_CPUS_PER_TASK` and `OMP_NUM_THREADS`. Under
    `torchrun`, the ranks on a machine share its cores.
    """
    import joblib  # imported here because it takes a tenth of a second

    cores, ranks = joblib.cpu_count(), _setting("LOCAL_WORLD_SIZE") or 1
    share = min(cores, _setting("SLURM_CPUS_PER_TASK") or cores) // ranks
    openmp = _setting("OMP_NUM_THREADS")
    set_by_torchrun = openmp == 1 and ranks > 1
    return max(share if set_by_torchrun or not openmp else min(share, openmp), 1)


def _setting(variable: str) -> int | None:
    """OpenMP allows a list, whose first number is for the outermost threads."""
    text = os.environ.get(variable, "").partition(",")[0].strip()
    if text and not text.isdecimal():
        warnings.warn(f"{variable}={os.environ[variable]} is not a whole number, so it is ignored", stacklevel=3)
    return int(text) if text.isdecimal() else None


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
