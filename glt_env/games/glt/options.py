"""The options of Good Little Tricks: small decks and house rules, for research."""

from dataclasses import dataclass, field

from ..._checks import as_integer, is_list
from ...engine.options import choice, option

SUIT_SIZES = (2, 3, 4, 5, 6, 7)


def _checked_suits(name: str, value: object) -> tuple[int, ...]:
    """The sizes in ascending order, which is the order of the card ids."""
    if not is_list(value):
        raise ValueError(f"{name} must be a list of suit sizes, such as (2, 3, 4), not {value!r}")
    sizes: list[int] = []
    for entry in value:
        size = as_integer(entry)
        if size is None or size not in SUIT_SIZES:
            raise ValueError(f"{name} names each suit by its size, a whole number from 2 to 7, so {entry!r} is no suit")
        if size in sizes:
            raise ValueError(f"{name} lists {size} twice, but the deck has only one suit of each size")
        sizes.append(size)
    if len(sizes) < 2:
        raise ValueError(f"{name} must keep at least two suits, such as (3, 4), not {tuple(sizes)}")
    return tuple(sorted(sizes))


@dataclass(frozen=True, kw_only=True)
class GltOptions:
    suits: tuple[int, ...] | None = field(default=None, metadata=option(SUIT_SIZES, _checked_suits))
    """Good Little Tricks: play with only these suits, named by their sizes from 2 to 7. By default, all six."""
    sweeps: bool | None = field(default=None, metadata=choice(True, False))
    """Good Little Tricks: a player who claims every card scores 0, and the others score them all. On by default."""
    lead_trump: bool | None = field(default=None, metadata=choice(False, True))
    """Good Little Tricks: a trump may be led at any time. Off by default."""
