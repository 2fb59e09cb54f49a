"""The threads and processes that share an update. Results never depend on which of them is quicker."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from threading import Event
from typing import Self

import torch
from torch import Tensor

from .ranks import Ranks, T


class WorkerGroup:
    """Each worker is a thread with its own share of the games, as the network's operations are too small to split well.

    Args:
        local: the workers in this process.
        torch_threads: how many threads torch may use inside each of them.
    """

    def __init__(self, ranks: Ranks, local: int, torch_threads: int = 1) -> None:
        self.ranks = ranks
        self.size = local * ranks.size
        self.own = range(ranks.rank * local, (ranks.rank + 1) * local)
        """The numbers of this process's workers, among those of all ranks."""
        self.cancelled = Event()
        """Set once a job has failed or been interrupted. A long job should then end early."""
        self._previous_threads = torch.get_num_threads()
        torch.set_num_threads(torch_threads)
        self._pool = ThreadPoolExecutor(max(local - 1, 1), initializer=torch.set_num_threads, initargs=(torch_threads,))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._pool.shutdown()
        torch.set_num_threads(self._previous_threads)

    def run(self, jobs: Iterable[Callable[[], T]]) -> list[T]:
        """Carry out the jobs on this process's threads, and return their results in order."""
        listed = list(jobs)
        queue, results = iter(enumerate(listed)), {}

        def work() -> None:
            for index, job in queue:
                results[index] = job()

        helpers = [self._pool.submit(work) for _ in self.own[1:]]
        try:
            work()
            for helper in helpers:
                helper.result()
        except BaseException:
            self.cancelled.set()
            wait(helpers)
            raise
        return [results[index] for index in range(len(listed))]

    def sum(self, parts: list[Tensor]) -> Tensor:
        """The sum of one tensor from every worker of every rank."""
        return self.ranks.sum(sum(parts[1:], start=parts[0]))
