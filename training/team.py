"""The threads and processes that share an update. Results never depend on which of them is quicker."""

import datetime
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import TypeVar

import torch
from torch import Tensor, distributed

from . import machine

T = TypeVar("T")
TIME_TO_JOIN = datetime.timedelta(minutes=5)


class Team:
    """Each thread takes a share of the games, since the network's operations are too small to split well."""

    def __init__(self, shards: int, torch_threads: int = 1, timeout: float = 120) -> None:
        self.shards, self.ranks, self.rank = shards, machine.ranks(), machine.rank()
        if self.ranks > 1:
            with _talking():
                self._group = distributed.new_group(timeout=datetime.timedelta(seconds=timeout))
        self._previous_threads = torch.get_num_threads()
        torch.set_num_threads(torch_threads)
        self._pool = ThreadPoolExecutor(
            max(shards - 1, 1), initializer=torch.set_num_threads, initargs=(torch_threads,)
        )

    def __enter__(self) -> "Team":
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

        helpers = [self._pool.submit(work) for _ in range(self.shards - 1)]
        try:
            work()
        finally:
            wait(helpers)
        for helper in helpers:
            helper.result()
        return [results[index] for index in range(len(listed))]

    def total(self, parts: list[Tensor]) -> Tensor:
        """The sum of one tensor from every shard of every rank."""
        total = sum(parts[1:], start=parts[0])
        if self.ranks == 1:
            return total
        shared = total.cpu()
        with _talking():
            distributed.all_reduce(shared, group=self._group)
        return shared.to(total.device)


@contextmanager
def connected() -> Iterator[None]:
    """Join the other ranks, if torchrun started any."""
    if machine.ranks() == 1 or distributed.is_initialized():
        yield
        return
    with _talking():
        distributed.init_process_group("gloo", timeout=TIME_TO_JOIN)
    try:
        yield
    finally:
        distributed.destroy_process_group()


def broadcast(data: bytes) -> bytes:
    """Rank 0's bytes, on every rank. torch's own way of sending objects would unpickle them."""
    if machine.ranks() == 1:
        return data
    with _talking():
        size = torch.tensor(len(data))
        distributed.broadcast(size, 0)
        buffer = bytearray(data.ljust(int(size)))
        distributed.broadcast(torch.frombuffer(buffer, dtype=torch.uint8), 0)
    return bytes(buffer)


@contextmanager
def _talking() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise ConnectionError(
            f"rank {machine.rank()} lost contact with another rank; the last save is intact ({str(error)[:200]})"
        ) from error
