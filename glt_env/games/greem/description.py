"""The declaration of GREEM: its options, tables, rules, fields and look."""

import math

from ..core.description import Description, Setup, Variant
from .observation import feature_fields, hidden_fields
from .rules import CARDS, PLACE_POINTS, RANKS, SUITS, TWELFTHS, VARIANTS
from .scene import LOOK, SUIT_NAMES

HAND_SIZES = {3: 13, 4: 10}
FACE_UP_AT_THE_START = {3: 0, 4: 2}


def _setup(players: int, variant: Variant) -> Setup:
    all_losses, all_gains = RANKS * PLACE_POINTS[-1], RANKS * sum(PLACE_POINTS[:-1])
    return Setup(
        players=players,
        seats=players,
        cards=CARDS,
        hand_size=HAND_SIZES[players],
        opening=FACE_UP_AT_THE_START[players],
        num_hands=1,
        worst_score=all_losses,
        worst_margin=all_losses - math.ceil(all_gains / (players - 1)),
    )


DESCRIPTION = Description(
    name="greem",
    title="GREEM",
    suit_names=SUIT_NAMES,
    suits=SUITS,
    card_names=tuple(rank + suit[0] for suit in SUIT_NAMES for rank in "23456789TJQKA"),
    table_sizes=tuple(HAND_SIZES),
    default_players=4,
    low_score_wins=False,
    score_unit=TWELFTHS,
    setup=_setup,
    features=feature_fields,
    secrets=hidden_fields,
    look=LOOK,
    variants=VARIANTS,
)
