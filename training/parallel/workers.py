"""The threads and processes that share an update. Results never depend on which of them is quicker."""

from collections.abc import Callable, Iterable
from queue import SimpleQueue
from threading import Event, Thread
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
        self._tasks, self._outcomes = SimpleQueue[Callable[[], None] | None](), SimpleQueue[BaseException | None]()
        self._helpers = [Thread(target=self._help, args=(torch_threads,), daemon=True) for _ in range(local - 1)]
        for helper in self._helpers:
            helper.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        for _ in self._helpers:
            self._tasks.put(None)
        for helper in self._helpers:
            helper.join()
        torch.set_num_threads(self._previous_threads)

    def _help(self, torch_threads: int) -> None:
        """A run hands out jobs hundreds of times a second, and an executor's futures would hold Python's lock."""
        torch.set_num_threads(torch_threads)
        for task in iter(self._tasks.get, None):
            try:
                task()
                self._outcomes.put(None)
            except BaseException as error:
                self._outcomes.put(error)

    def run(self, jobs: Iterable[Callable[[], T]]) -> list[T]:
        """Carry out the jobs on this process's threads, and return their results in order."""
        listed = list(jobs)
        queue, results = iter(enumerate(listed)), {}

        def work() -> None:
            for index, job in queue:
                results[index] = job()

        busy = max(min(len(self._helpers), len(listed) - 1), 0)
        for _ in range(busy):
            self._tasks.put(work)
        try:
            work()
            while busy:
                error, busy = self._outcomes.get(), busy - 1
                if error:
                    raise error
        except BaseException:
            self.cancelled.set()
            for _ in range(busy):
                self._outcomes.get()
            raise
        return [results[index] for index in range(len(listed))]

    def sum(self, parts: list[Tensor]) -> Tensor:
        """The sum of one tensor from every worker of every rank."""
        return self.ranks.sum(sum(parts[1:], start=parts[0]))
