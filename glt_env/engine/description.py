"""How a game declares itself to the code that serves every game."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar, NamedTuple

from .appearance import Appearance
from .bits import Bits
from .cards import Cards
from .options import Variant, declared
from .row import Row


class Setup(NamedTuple):
    """How one table of a game is laid out. Each field is copied into every row."""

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
    switches: int
    """A bit for each optional rule that is in force. The game's own rules give the bits their meanings."""

    @property
    def face_down(self) -> int:
        return self.cards - self.players * self.hand_size - self.opening


class FieldSpec(NamedTuple):
    name: str
    shape: tuple[int, ...]
    group: str
    meaning: str


class Rules(NamedTuple):
    """A game's compiled functions. They cover one hand; `flow.py` makes whole games of them."""

    begin_hand: Callable[[Row], None]
    """Begin the first trick, once the cards are dealt."""
    legal_cards: Callable[[Row], Cards]
    play_card: Callable[[Row, int], None]
    """Play a legal card, and go on until a real player is on turn or the hand is over."""
    hand_score: Callable[[Row, int], int]
    """A seat's score for a finished hand, in score units."""
    write_features: Callable[[Row, int, Bits, int], int]
    """Write the `feature_fields` of an observer at `out[at:]`, and return where they end."""
    write_hidden: Callable[[Row, int, Bits, int], int]
    """The same for the `hidden_fields`."""
    heuristic_card: Callable[[Row], int]
    """The card that the `heuristic` agent plays."""


class Description(ABC):
    """Each game is one subclass, listed in `catalog.py`. An instance is that game with a value for each option."""

    name: ClassVar[str]
    title: ClassVar[str]
    options: ClassVar[type]
    """The dataclass that declares the game's own options."""
    rules: ClassVar[Rules]
    table_sizes: ClassVar[tuple[int, ...]]
    default_players: ClassVar[int]
    low_score_wins: ClassVar[bool]
    score_unit: ClassVar[int] = 1
    """Scores are kept as whole numbers of 1 / score_unit points, so that totals compare exactly."""
    lead_rule: ClassVar[str] = ""
    """Words for the rule that restricts a lead, in a game that has one."""

    def __init__(self, variant: Variant | None = None) -> None:
        """`variant` holds checked values. An option that it leaves out takes its default."""
        defaults = {name: option.default for name, option in declared(self.options).items()}
        self.variant: Variant = {**defaults, **(variant or {})}
        self.appearance = self.make_appearance()
        self.suit_names = tuple(suit.name for suit in self.appearance.suits)
        self.suits = tuple(suit.cards for suit in self.appearance.suits)
        self.card_names = tuple(
            self.card_name(suit.name, rank) for suit in self.appearance.suits for rank in range(suit.cards.bit_count())
        )

    @property
    def sweep_score(self) -> int | None:
        """What every other seat scores when a hand is swept. None if there are no sweeps."""
        return None

    @abstractmethod
    def make_appearance(self) -> Appearance:
        """The suits of the deck, and the game's side of every text and picture."""

    @abstractmethod
    def card_name(self, suit: str, rank: int) -> str:
        """A card's short name. Ranks count from 0."""

    @abstractmethod
    def setup(self, players: int) -> Setup:
        """Raises ValueError if the deck cannot be dealt to that many players."""

    @abstractmethod
    def feature_fields(self, setup: Setup) -> list[FieldSpec]:
        """The game's own derived fields of the observation."""

    @abstractmethod
    def hidden_fields(self, setup: Setup) -> list[FieldSpec]:
        """The fields that the state adds to the observation."""
