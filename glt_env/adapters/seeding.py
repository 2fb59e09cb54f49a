"""How Gymnasium's `seed` and `np_random` decide our games' seeds."""

from typing import NamedTuple, Protocol

import numpy as np

from .._checks import as_integer

# Gymnasium's `np_random_seed` once a generator has been assigned to `np_random`.
_UNKNOWN_SEED = -1
_GOLDEN_RATIO = 0x9E3779B97F4A7C15


class HasGenerator(Protocol):
    @property
    def np_random(self) -> np.random.Generator: ...

    @property
    def np_random_seed(self) -> int | None: ...


class NewStream(NamedTuple):
    """A new series of games, which later resets without a seed continue."""

    game_seed: int
    gymnasium_seed: int | None
    """What `np_random` restarts from. None leaves it alone."""
    chosen_by_user: bool


class Seeding:
    def __init__(self) -> None:
        self._generator: np.random.Generator | None = None  # the `np_random` that the current series began with
        self._chosen_by_user = False
        self._needs_entropy = False

    def __setstate__(self, state: dict[str, object]) -> None:
        # Vectorisers make their copies by pickle. Unless someone chose a seed, the copies should not all play alike.
        vars(self).update(state)
        self._needs_entropy = not self._chosen_by_user

    def new_stream(self, env: HasGenerator, seed: object) -> NewStream | None:
        """What a reset with this seed starts, or None if it continues the current series."""
        if seed is not None:
            number = checked_gymnasium_seed(seed)
            return NewStream(game_seed(number), number, chosen_by_user=True)
        is_new_generator = env.np_random is not self._generator
        if is_new_generator and env.np_random_seed == _UNKNOWN_SEED:
            return NewStream(int(env.np_random.integers(2**64, dtype=np.uint64)), None, chosen_by_user=True)
        if self._needs_entropy or is_new_generator:
            entropy = np.random.SeedSequence().entropy if self._needs_entropy else env.np_random_seed
            number = checked_gymnasium_seed(entropy)
            return NewStream(game_seed(number), number, chosen_by_user=False)
        return None

    def began(self, env: HasGenerator, stream: NewStream) -> None:
        self._generator, self._chosen_by_user, self._needs_entropy = env.np_random, stream.chosen_by_user, False


def checked_gymnasium_seed(seed: object) -> int:
    number = as_integer(seed)
    if number is None or number < 0:
        raise ValueError(f"seed must be a whole number, 0 or more, not {seed!r}")
    return number


def game_seed(seed: int) -> int:
    """Gymnasium's own seeds have 128 bits, and ours have 64. Smaller seeds are unchanged, and neighbours stay so."""
    return (seed + (seed >> 64) * _GOLDEN_RATIO) % 2**64
