"""The name that someone probably meant."""

import difflib
from collections.abc import Iterable


def closest_name(word: str, known: Iterable[str]) -> str | None:
    """The known name that `word` abbreviates or misspells: "lr" gives "learning_rate". Names use underscores."""
    word, names = word.lower().replace("-", "_"), list(known)
    by_initials = [name for name in names if "_" in name and word == "".join(part[:1] for part in name.split("_"))]
    by_part = [name for name in names if word in name.split("_") or (len(word) > 2 and name.startswith(word))]
    near_misses = difflib.get_close_matches(word, names, n=1, cutoff=0.8)
    far_misses = difflib.get_close_matches(word, names, n=1, cutoff=0.6)
    return next(iter(by_initials + near_misses + by_part + far_misses), None)
