"""The declaration of Good Little Tricks: its options, tables, rules, fields and look."""

from ..core.description import Description, Setup, Variant
from ..core.secrets import secret_fields
from .observation import feature_fields
from .rules import CARDS, SUIT_SIZES, SUITS
from .scene import LOOK, SUIT_NAMES

HANDS_IN_A_GAME = {2: 4, 3: 6, 4: 4, 5: 5}
DUMMY_LINE = 3


def _setup(players: int, variant: Variant) -> Setup:
    seats = max(players, 3)
    return Setup(
        players=players,
        seats=seats,
        cards=CARDS,
        hand_size=CARDS // seats,
        opening=DUMMY_LINE if players == 2 else CARDS % players,
        num_hands=HANDS_IN_A_GAME[players],
        worst_score=-CARDS,
        worst_margin=-CARDS,
    )


DESCRIPTION = Description(
    name="glt",
    title="Good Little Tricks",
    suit_names=SUIT_NAMES,
    suits=SUITS,
    card_names=tuple(
        f"{suit[0]}{rank + 1}" for suit, size in zip(SUIT_NAMES, SUIT_SIZES, strict=True) for rank in range(size)
    ),
    table_sizes=tuple(HANDS_IN_A_GAME),
    default_players=3,
    low_score_wins=True,
    score_unit=1,
    setup=_setup,
    features=feature_fields,
    secrets=secret_fields,
    look=LOOK,
    lead_rule="a trump may be led only from a hand that holds nothing else",
    sweep_score=CARDS,
)
