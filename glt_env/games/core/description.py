"""How a game describes itself to the code that serves every game."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from .scene import Look

Variant = Mapping[str, bool | str]


class Setup(NamedTuple):
    """How one table of a game is laid out."""

    players: int
    seats: int
    cards: int
    hand_size: int
    opening: int
    """Stock cards that start face up, in no order. The rules turn up the others one at a time."""
    num_hands: int
    worst_score: int
    """A lower bound on one hand's `points` reward."""
    worst_margin: int
    """A lower bound on one hand's `margin` reward."""

    @property
    def face_down(self) -> int:
        return self.cards - self.players * self.hand_size - self.opening


class FieldSpec(NamedTuple):
    name: str
    shape: tuple[int, ...]
    group: str
    meaning: str


@dataclass(frozen=True)
class Description:
    name: str
    title: str
    suit_names: tuple[str, ...]
    suits: tuple[int, ...]
    card_names: tuple[str, ...]
    table_sizes: tuple[int, ...]
    default_players: int
    low_score_wins: bool
    score_unit: int
    """Scores are kept as whole numbers of 1 / score_unit points, so that totals compare exactly."""
    setup: Callable[[int, Variant], Setup]
    features: Callable[[Setup], list[FieldSpec]]
    """The game's own derived fields of the observation."""
    secrets: Callable[[Setup], list[FieldSpec]]
    """The game's own derived fields of the state."""
    look: Look
    lead_rule: str = ""
    """Words for the rule that restricts a lead, in a game that has one."""
    variants: Mapping[str, tuple[bool | str, ...]] = field(default_factory=dict)
    """Each option of the game with its values, the default first."""
    sweep_score: int | None = None
    """What every other seat scores when a hand is swept, in a game that has sweeps."""
