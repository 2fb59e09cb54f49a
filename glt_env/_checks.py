"""Checks on users' arguments, each with an error that names the cause."""

import difflib
import operator
from collections.abc import Iterable, Sequence
from typing import Any, TypeGuard, TypeVar

import numpy as np
from numpy.typing import NDArray

T = TypeVar("T")
MAX_SEED = 2**64 - 1
MAX_BATCH_SIZE = MAX_GAMES = 2**22


def as_integer(value: Any) -> int | None:
    """The value of a Python or NumPy integer, or None for anything else, `True` included."""
    if isinstance(value, bool | np.bool_):
        return None
    try:
        return operator.index(value)
    except TypeError:
        return None


def is_list(value: object) -> TypeGuard[Sequence[object]]:
    """Whether a value is a list in the wide sense: a tuple, a range or an array will do, but not text."""
    return isinstance(value, list | tuple | range) or (isinstance(value, np.ndarray) and value.ndim > 0)


def whole_number(name: str, value: Any, least: int, most: int) -> int:
    number = as_integer(value)
    if number is None or not least <= number <= most:
        raise ValueError(f"{name} must be a whole number from {least:,} to {most:,}, not {value!r}")
    return number


def checked_seed(seed: Any) -> int:
    """The seed, or a fresh one for None."""
    if seed is None:
        return int(np.random.SeedSequence().generate_state(1, np.uint64)[0])
    return whole_number("seed", seed, 0, MAX_SEED)


def one_of(name: str, value: Any, allowed: Sequence[T]) -> T:
    plain = value.item() if isinstance(value, np.generic) else value
    for choice in allowed:
        if isinstance(plain, type(choice)) and plain == choice:
            return choice
    raise ValueError(f"{name} must be one of {', '.join(map(repr, allowed))}, not {value!r}")


def did_you_mean(word: str, known: Iterable[str]) -> str:
    near = difflib.get_close_matches(word, list(known), n=1)
    return f" Did you mean {near[0]!r}?" if near else ""


def integer_array(name: str, values: Any, length: int | None = None) -> NDArray[np.int64]:
    """A one-dimensional array of integers, in the one layout that the kernels are compiled for."""
    array = np.asarray(values)
    if array.ndim != 1 or length not in (None, len(array)) or (array.size and array.dtype.kind not in "iu"):
        wanted = "a list of" if length is None else length
        raise ValueError(f"{name} must be {wanted} integers, not an array of {array.dtype} with shape {array.shape}")
    return kernel_array(array, np.int64)


def flag_array(name: str, values: Any, width: int) -> NDArray[np.int8]:
    """Rows of zeros and ones. Any numeric type will do, since trainers often hand them back as floats."""
    array = np.asarray(values)
    if array.ndim != 2 or array.shape[1] != width or array.dtype.kind not in "biuf":
        raise ValueError(
            f"{name} at this table are rows of {width} numbers, not an array of {array.dtype} with shape {array.shape}"
        )
    return kernel_array(array, np.int8)


def kernel_array(array: NDArray[Any], dtype: Any) -> NDArray[Any]:
    """Numba compiles a kernel anew for a strided or read-only array, so those are copied."""
    if array.dtype == dtype and array.flags.carray:
        return array
    return np.array(array, dtype, order="C")
