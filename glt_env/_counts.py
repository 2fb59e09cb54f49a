"""Whole numbers as people write them."""

import re
from fractions import Fraction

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
