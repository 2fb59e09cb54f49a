"""The processes that share a run. Without torchrun there is one, and this module needs no torch."""

import json
import os
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from torch import Tensor

T = TypeVar("T")


def world_size() -> int:
    """How many processes torchrun started, on all machines."""
    return int(os.environ.get("WORLD_SIZE", 1)) if "MASTER_ADDR" in os.environ else 1


def own_rank() -> int:
    return int(os.environ.get("RANK", 0)) if world_size() > 1 else 0


class AnotherRankStopped(BaseException):
    """Another rank got Ctrl-C or SIGTERM. Like KeyboardInterrupt, this is not an error."""


class Ranks:
    """A single process. `GlooRanks` has the same methods for several, which must all call them in the same order."""

    rank = 0
    size = 1

    @property
    def is_main(self) -> bool:
        """The main rank alone reads and writes the run's folder."""
        return self.rank == 0

    def sum(self, tensor: "Tensor") -> "Tensor":
        return tensor

    def exchange(self, data: bytes) -> list[bytes]:
        """Every rank's bytes, on every rank. So none goes on until all have come this far."""
        return [data]

    def gather(self, value: T) -> list[T]:
        """The same for plain data."""
        return list(map(json.loads, self.exchange(json.dumps(value).encode())))

    def share(self, value: T) -> T:
        """The main rank's plain data, on every rank."""
        return self.gather(value)[0]

    def set_timeout(self, seconds: float) -> None:
        """How long to wait for another rank from now on."""

    def leave(self, reason: BaseException | None) -> None:
        """End this rank's part in the run. With a reason, the others hear of it at once."""
