"""The file state.safetensors: all that a resume needs.

Deals and random streams follow from the seed and the number of the update, so they need no saving.
"""

import hashlib
import json
import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from ..config.files import ConfigFile, parse
from ..config.settings import Config

VERSION = 4

Arrays = dict[str, NDArray[np.generic]]


@dataclass(frozen=True)
class Counters:
    """How far a run has come, and what besides its config an exact resume depends on. The names are file format."""

    update: int = 0
    steps: int = 0
    seconds: float = 0.0
    total_decisions: int = 0
    finished: bool = False
    ranks: int = 1
    opponent_sha256: str | None = None
    one_worker: bool = False
    """Whether each rank keeps to one worker, because the run's code cannot be shared among threads."""
    code: Mapping[str, str] | None = None
    """`Method.code`, as it was when the run began. Versions before 4 have none."""

    def progress(self, config: Config) -> float:
        """The share of the budget that is spent, from 0 to 1. A budget of steps is rounded up to a whole update."""
        if config.minutes:
            return min(self.seconds / (60 * config.minutes), 1.0)
        if not self.update:
            return 0.0
        return min(self.update / math.ceil((config.steps or 1) / (self.steps // self.update)), 1.0)

    def checked_against(self, config: Config) -> Self:
        """The same counters, marked as finished if the budget is spent."""
        return replace(self, finished=self.progress(config) == 1)


class Save(NamedTuple):
    """By default, the start of a run."""

    counters: Counters = Counters()
    arrays: Arrays = {}  # noqa: RUF012
    """The weights and the optimiser, the algorithm's own state, and the past policies."""
    config: ConfigFile | None = None
    """The settings that it was trained with. Version 1 has none, and lacks `total_decisions` and `one_worker`."""


def to_bytes(counters: Counters, arrays: Arrays, config_text: bytes) -> bytes:
    metadata = {
        "format_version": str(VERSION),
        "position": json.dumps(asdict(counters)),
        "config": config_text.decode(),
    }
    return safetensors.numpy.save(arrays, metadata | {"sha256": _checksum(metadata, arrays)})


def read_save(file: Path) -> Save:
    data = file.read_bytes()  # once, since a trainer may replace the file at any moment
    try:
        arrays = safetensors.numpy.load(data)
        header_end = 8 + int.from_bytes(data[:8], "little")
        metadata = json.loads(data[8:header_end])["__metadata__"]
        version = int(metadata["format_version"])
        if version <= VERSION:
            return _checked_save(version, metadata, arrays)
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
        raise ValueError(
            f"{file} is damaged ({error}). Restore it from a copy, or start a new run from the policy with --init."
        ) from None
    raise ValueError(f"{file} has format version {version}, so it needs a newer glt-env")


def _checked_save(version: int, metadata: dict[str, str], arrays: Arrays) -> Save:
    counters = json.loads(metadata["position"])
    if version == 1:
        del counters["metrics_bytes"]
        if not all(np.isfinite(array).all() for name, array in arrays.items() if not name.startswith("buffer.")):
            raise ValueError("it holds NaN or infinity")
        return Save(Counters(**counters), arrays, None)
    if metadata.pop("sha256") != _checksum(metadata, arrays):
        raise ValueError("its checksum does not match")
    return Save(Counters(**counters), arrays, parse(metadata["config"].encode()))


def _checksum(metadata: dict[str, str], arrays: Arrays) -> str:
    digest = hashlib.sha256(json.dumps(metadata, sort_keys=True).encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype} {array.shape}".encode())
        digest.update(array.tobytes())
    return digest.hexdigest()
