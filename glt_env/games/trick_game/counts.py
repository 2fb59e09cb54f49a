"""What the two sides of a game count, which is all that the double-dummy solver needs to know of its score."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Literal, TypeAlias

from ..._checks import whole_number
from .deck import Deck, card_ranks, rank_names, require_among

MOST_POINTS = 100


@dataclass(frozen=True)
class CardPoints:
    """For `counts`: each side wants the points of the cards in its tricks. Any widow's go to the declarer."""

    by_rank: Mapping[str, int]
    """Such as `{"A": 11, "T": 10}`. Any other rank is worth nothing."""
    _: KW_ONLY
    as_trumps: Mapping[str, int] = field(default_factory=dict)
    """The ranks that are worth something else when they are trumps."""
    last_trick: int = 0

    def __post_init__(self) -> None:
        for name in ("by_rank", "as_trumps"):
            if not isinstance(given := getattr(self, name), Mapping):
                raise ValueError(f'{name} must map ranks to points, as in {{"A": 11}}, not {given!r}')
            vars(self)[name] = {str(rank): whole_number(name, given[rank], 0, MOST_POINTS) for rank in given}
        vars(self)["last_trick"] = whole_number("last_trick", self.last_trick, 0, MOST_POINTS)


Count: TypeAlias = Literal["tricks", "null"] | CardPoints


def checked_count(count: object, deck: Deck) -> Count:
    if isinstance(count, CardPoints):
        for rank in (*count.by_rank, *count.as_trumps):
            require_among("rank", rank, rank_names(deck))
        return count
    if count == "tricks":
        return "tricks"
    if count == "null":
        return "null"
    raise ValueError(f'counts must be "tricks", "null" or a glt_env.CardPoints, or one for each order, not {count!r}')


def points_by_card(count: CardPoints, deck: Deck, trumps: int) -> list[int]:
    as_trumps = {**count.by_rank, **count.as_trumps}
    return [
        (as_trumps if trumps >> card & 1 else count.by_rank).get(rank, 0) for card, rank in enumerate(card_ranks(deck))
    ]
