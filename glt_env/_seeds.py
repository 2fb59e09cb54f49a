"""Unrelated seeds from one."""

import numpy as np

from ._checks import checked_seed, whole_number


def derive_seed(seed: int | None, purpose: str, rank: int = 0) -> int:
    """A 64-bit seed for one purpose and rank.

    Game i of a batch has seed + i, so neighbouring seeds share games. Derived seeds lie far apart.
    """
    key = (whole_number("rank", rank, 0, 2**32 - 1), *purpose.encode())
    return int(np.random.SeedSequence(checked_seed(seed), spawn_key=key).generate_state(1, np.uint64)[0])
