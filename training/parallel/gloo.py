"""Several ranks under torchrun, over a gloo group of our own.

A caller's default group is left alone: it may be NCCL, which takes no CPU tensors. Data travels as bytes and tensors,
since torch's own way of sending objects would unpickle them.
"""

import secrets
import time
from contextlib import suppress
from datetime import timedelta
from functools import cache
from importlib import import_module
from itertools import accumulate, pairwise
from typing import Any

import torch
from torch import Tensor

from .ranks import AnotherRankStopped, Ranks, own_rank, world_size

distributed: Any = import_module("torch.distributed")  # its type hints lack the stores and the groups' methods

TIME_TO_JOIN = timedelta(minutes=5)
"""It also covers the set-up, in which a first start compiles the rules."""
SECONDS_A_POLL = 0.02
STOPPED = b"stopped"


class GlooRanks(Ranks):
    def __init__(self) -> None:
        self.rank, self.size = own_rank(), world_size()
        self._timeout = TIME_TO_JOIN
        try:
            self._store = distributed.PrefixStore(_fresh_prefix(self.rank, self.size), _shared_store())
            self._group = distributed.ProcessGroupGloo(self._store, self.rank, self.size, TIME_TO_JOIN)
        except RuntimeError as error:
            raise ConnectionError(f"rank {self.rank} could not join the other ranks: {str(error)[:200]}") from error

    def sum(self, tensor: Tensor) -> Tensor:
        shared, options = tensor.cpu(), distributed.AllreduceOptions()
        options.timeout = self._timeout
        try:
            self._group.allreduce([shared], options).wait()
        except RuntimeError as error:
            if (reason := self._reason()) == STOPPED:
                raise AnotherRankStopped from None
            cause = reason.decode() or f"rank {self.rank} lost contact with another rank ({str(error)[:200]})"
            raise ConnectionError(cause) from error
        return shared.to(tensor.device)

    def exchange(self, data: bytes) -> list[bytes]:
        """Each rank fills its own stretch of a row of zeros, so two sums do for any number of ranks."""
        lengths = self.sum(torch.tensor([len(data) * (rank == self.rank) for rank in range(self.size)]))
        starts = [0, *accumulate(lengths.tolist())]
        row = bytearray((bytes(starts[self.rank]) + data).ljust(starts[-1] + 1, b"\0"))  # torch takes no empty buffer
        joined = self.sum(torch.frombuffer(row, dtype=torch.uint8)).numpy().tobytes()
        return [joined[start:end] for start, end in pairwise(starts)]

    def set_timeout(self, seconds: float) -> None:
        self._timeout = timedelta(seconds=seconds)

    def leave(self, reason: BaseException | None) -> None:
        if reason is not None:
            failure = f"rank {self.rank} failed with {type(reason).__name__}: {reason}".encode(errors="replace")
            with suppress(RuntimeError):  # the store may be gone too
                if not self._store.check(["reason"]):
                    self._store.set("reason", failure if isinstance(reason, Exception) else STOPPED)
        del self._group  # which closes its connections, and so ends every other rank's wait

    def _reason(self) -> bytes:
        """Why another rank left, if it could say."""
        with suppress(RuntimeError):
            if self._store.check(["reason"]):
                return bytes(self._store.get("reason"))
        return b""


@cache
def _shared_store() -> Any:
    store, _, _ = next(distributed.rendezvous("env://", timeout=TIME_TO_JOIN))
    return distributed.PrefixStore("glt-env", store)


def _fresh_prefix(rank: int, size: int) -> str:
    """A prefix for the store's keys that every rank agrees on, and that no earlier group has used.

    torchrun's store outlives its workers, so after a restart or an earlier run it holds stale addresses. Counting the
    restarts would not do, as the count can differ between machines. So each rank posts a new random name, and the main
    rank answers the names that it sees until every rank has confirmed.
    """
    store, name = _shared_store(), secrets.token_hex(8)
    deadline = time.monotonic() + TIME_TO_JOIN.total_seconds()

    def pause() -> None:
        if time.monotonic() > deadline:
            raise RuntimeError(f"they did not all start within {TIME_TO_JOIN.seconds // 60} minutes")
        time.sleep(SECONDS_A_POLL)

    if rank:
        store.set(f"name of {rank}", name)
        while not store.check([f"answer to {name}"]):
            pause()
        prefix: str = store.get(f"answer to {name}").decode()
        store.set(f"{prefix} confirmed by {rank}", "yes")
        return prefix
    for other in range(1, size):
        while not store.check([f"{name} confirmed by {other}"]):
            if store.check([f"name of {other}"]):
                store.set(f"answer to {store.get(f'name of {other}').decode()}", name)
            pause()
    return name
