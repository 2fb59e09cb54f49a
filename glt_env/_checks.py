"""Checks on users' arguments, each with an error that names the cause."""

import difflib
import numbers
import operator
import re
import secrets
from collections import UserString
from collections.abc import Iterable, Sequence
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from importlib import import_module
from types import ModuleType
from typing import Any, TypeGuard, TypeVar

import numpy as np
from numpy.typing import NDArray

T = TypeVar("T")
Scalar = TypeVar("Scalar", bound=np.generic)
MAX_SEED = 2**64 - 1
MAX_BATCH_SIZE = 2**22


def as_integer(value: object) -> int | None:
    """The value of a Python or NumPy integer, or None for anything else, `True` included."""
    if isinstance(value, bool | np.bool_):
        return None
    try:
        return operator.index(value)  # type: ignore[arg-type]
    except TypeError:
        return None


def is_list(value: object) -> TypeGuard[Sequence[object]]:
    """Whether a value is a list in the wide sense: any sequence or array will do, but not text or bytes."""
    if isinstance(value, Sequence):
        return not isinstance(value, str | bytes | bytearray | UserString)
    return isinstance(value, np.ndarray) and value.ndim > 0


def as_real(value: object) -> float | None:
    """The value of a real number of any type, or None for anything else, `True` included."""
    plain = value.item() if isinstance(value, np.ndarray | np.generic) and value.ndim == 0 else value
    if isinstance(plain, numbers.Real | Decimal) and not isinstance(plain, bool):
        with suppress(OverflowError):
            return float(plain)
    return None


def whole_number(name: str, value: object, least: int, most: int) -> int:
    number = as_integer(value)
    if number is None or not least <= number <= most:
        raise ValueError(f"{name} must be a whole number from {least:,} to {most:,}, not {value!r}")
    return number


def checked_seed(seed: object) -> int:
    """The seed, or a fresh one for None."""
    if seed is None:
        return secrets.randbits(64)
    return whole_number("seed", seed, 0, MAX_SEED)


def one_of(name: str, value: object, allowed: Sequence[T]) -> T:
    plain = value.item() if isinstance(value, np.generic) else value
    for choice in allowed:
        if isinstance(plain, type(choice)) and plain == choice:
            return choice
    raise ValueError(f"{name} must be one of {', '.join(map(repr, allowed))}, not {value!r}")


def closest_name(word: str, known: Iterable[str]) -> str | None:
    """The known name that `word` abbreviates or misspells: "lr" gives "learning_rate"."""
    word, names = word.lower().replace("-", "_"), {name.lower().replace("-", "_"): name for name in known}
    by_initials = [name for name in names if "_" in name and word == "".join(part[:1] for part in name.split("_"))]
    by_part = [name for name in names if word in name.split("_") or (len(word) > 2 and name.startswith(word))]
    near_misses, far_misses = (difflib.get_close_matches(word, names, n=1, cutoff=cutoff) for cutoff in (0.8, 0.6))
    return next((names[name] for name in by_initials + near_misses + by_part + far_misses), None)


def did_you_mean(word: str, known: Iterable[str]) -> str:
    return f" Did you mean {meant!r}?" if (meant := closest_name(word, known)) else ""


def integer_array(name: str, values: object, length: int | None = None) -> NDArray[np.int64]:
    """A one-dimensional array of integers, in the one layout that the kernels are compiled for."""
    array = plain_array(name, values)
    if array.ndim != 1 or length not in (None, len(array)) or (array.size and array.dtype.kind not in "iu"):
        wanted = "a list of" if length is None else length
        raise ValueError(f"{name} must be {wanted} integers, not an array of {array.dtype} with shape {array.shape}")
    if array.dtype.kind == "u" and array.size and int(array.max()) >= 2**63:
        raise ValueError(f"{name} holds {array.max()}, which is far out of range")
    return kernel_array(array, np.int64)


def flag_array(name: str, values: object, width: int | Sequence[int], read: int | None = None) -> NDArray[np.int8]:
    """Rows of zeros and ones. Any numeric type will do, since trainers often hand them back as floats.

    Args:
        width: the length of a row, or each length that is allowed.
        read: if the array is int8 already, check the values of only this many entries at the start of each row.
    """
    array, widths = plain_array(name, values), [width] if isinstance(width, int) else width
    if array.ndim != 2 or array.shape[1] not in widths or array.dtype.kind not in "biuf":
        lean = "".join(f" (or {other} with features=False)" for other in widths[1:])
        raise ValueError(
            f"{name} at this table are rows of {widths[0]} numbers{lean},"
            f" not an array of {array.dtype} with shape {array.shape}"
        )
    if array.dtype == np.int8:
        valid = read == 0 or array[:, :read].view(np.uint8).max(initial=0) <= 1
    else:
        valid = np.count_nonzero(array == 1) == np.count_nonzero(array)
    if not valid:
        row, entry = np.argwhere((array != 0) & (array != 1))[0]
        raise ValueError(
            f"{name} may hold only 0 and 1, but row {row} has {array[row, entry]} at entry {entry}."
            " Pass them as the environment gave them, with no scaling or normalisation."
        )
    # A boolean array that was viewed from other bytes can hold any value for True.
    return kernel_array(array.view(np.uint8) != 0 if array.dtype == np.bool_ else array, np.int8)


def plain_array(name: str, values: object) -> NDArray[Any]:
    """`np.asarray`, which would drop the mask of a masked array without a word."""
    if type(values) is np.ndarray:
        return values
    if isinstance(values, np.ndarray) and np.ma.is_masked(values):
        raise ValueError(f"{name} has masked entries; fill them in first")
    return np.asarray(values)


def kernel_array(array: NDArray[Any], dtype: type[Scalar]) -> NDArray[Scalar]:
    """Numba compiles a kernel anew for a strided or read-only array, so those are copied."""
    if array.dtype == dtype and array.flags.carray:
        return array
    return np.array(array, dtype, order="C")


_MULTIPLIERS = {"": 1, "k": 10**3, "m": 10**6, "b": 10**9, "g": 10**9}
_LONGEST = 64
_COUNT = re.compile(
    r"""
    (?P<number>
        [+-]?
        (?: [1-9]\d{0,2} (?:,\d{3})+ | \d+ (?:_\d+)* )   # 2,000,000 or 100_000
        (?: \.\d+ )?
        (?: e[+-]?\d{1,2} )?
    )
    (?P<suffix> [kmbg]? )
    """,
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
# In much of the world 100.000 is a hundred thousand, so reading it as a hundred would be a guess.
_POINT_FOR_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}\.000")


def parse_count(text: str) -> int:
    """Read a whole number written as 100000, 100_000, 100,000, 1e5, 100k or 0.1M.

    The suffixes are k (thousand), M (million) and B or G (billion), in either case. A sign is allowed, so the caller
    checks the range.

    Raises:
        ValueError: if the text is not a whole number, or could be read in two ways, as "100.000" could.
    """
    written = text.strip() if isinstance(text, str) and len(text) <= _LONGEST else ""
    found = _COUNT.fullmatch(written)
    if found and not _POINT_FOR_THOUSANDS.fullmatch(written):
        number = Fraction(found["number"].replace(",", "").replace("_", ""))
        count = number * _MULTIPLIERS[found["suffix"].lower()]
        if count.denominator == 1:
            return count.numerator
    raise ValueError(f"{text!r} is not a whole number. Write one like 5000, 5,000, 5e3 or 5k.")


def require(module: str, extra: str) -> ModuleType:
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f'{module} is not installed. In your clone of glt-env, run: pip install ".[{extra}]"', name=module
        ) from error
