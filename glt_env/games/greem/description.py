"""The declaration of GREEM: its options and its tables."""

import math
from typing import ClassVar

from ..._checks import whole_number
from ...engine.layout import FieldSpec
from ...engine.row import Setup
from ..description import Description, Variant, choice
from . import observation, rules
from .appearance import APPEARANCE
from .rules import CARDS, PLACE_POINTS, RANKS, TWELFTHS

HAND_SIZES = {3: 13, 4: 10}
FACE_UP_AT_THE_START = {3: 0, 4: 2}
CARD_NAMES = tuple(rank + suit for suit in "CDHS" for rank in "23456789TJQKA")


class Greem(Description):
    name = "greem"
    title = "GREEM"
    options: ClassVar = {"reveal_trump": choice(False, True), "tie_rule": choice("share", "longest_suit")}
    table_sizes = tuple(HAND_SIZES)
    low_score_wins = False

    def __init__(self, num_players: int | None, variant: Variant) -> None:
        players = whole_number(f"num_players for {self.title}", 4 if num_players is None else num_players, 3, 4)
        all_losses, all_gains = RANKS * PLACE_POINTS[-1], RANKS * sum(PLACE_POINTS[:-1])
        reveal_trump = rules.REVEAL_TRUMP if variant["reveal_trump"] else 0
        longest_suit = rules.LONGEST_SUIT if variant["tie_rule"] == "longest_suit" else 0
        setup = Setup(
            game_id=rules.GAME_ID,
            players=players,
            seats=players,
            num_teams=players,
            cards=CARDS,
            hand_size=HAND_SIZES[players],
            opening=FACE_UP_AT_THE_START[players],
            num_hands=1,
            score_sign=1,
            score_unit=TWELFTHS,
            lowest_score=all_losses,
            highest_score=all_gains,
            worst_margin=all_losses - math.ceil(all_gains / (players - 1)),
            switches=reveal_trump | longest_suit,
        )
        super().__init__(setup, APPEARANCE, CARD_NAMES)

    def feature_fields(self) -> list[FieldSpec]:
        return observation.feature_fields(self.setup)

    def hidden_fields(self) -> list[FieldSpec]:
        return observation.hidden_fields(self.setup)
