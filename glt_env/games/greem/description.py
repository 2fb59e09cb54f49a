"""The declaration of GREEM: its options, tables, rules, fields and look."""

import math

from ...engine.appearance import Appearance
from ...engine.description import Description, FieldSpec, Rules, Setup
from . import heuristic, observation, rules
from .appearance import APPEARANCE
from .options import GreemOptions
from .rules import CARDS, PLACE_POINTS, RANKS, TWELFTHS

HAND_SIZES = {3: 13, 4: 10}
FACE_UP_AT_THE_START = {3: 0, 4: 2}


class Greem(Description):
    name = "greem"
    title = "GREEM"
    options = GreemOptions
    rules = Rules(
        begin_hand=rules.begin_hand,
        legal_cards=rules.legal_cards,
        play_card=rules.play_card,
        hand_score=rules.hand_score,
        write_features=observation.write_features,
        write_hidden=observation.write_hidden,
        heuristic_card=heuristic.heuristic_card,
    )
    table_sizes = tuple(HAND_SIZES)
    default_players = 4
    low_score_wins = False
    score_unit = TWELFTHS

    def make_appearance(self) -> Appearance:
        return APPEARANCE

    def card_name(self, suit: str, rank: int) -> str:
        return "23456789TJQKA"[rank] + suit[0]

    def setup(self, players: int) -> Setup:
        all_losses, all_gains = RANKS * PLACE_POINTS[-1], RANKS * sum(PLACE_POINTS[:-1])
        reveal_trump = rules.REVEAL_TRUMP if self.variant["reveal_trump"] else 0
        longest_suit = rules.LONGEST_SUIT if self.variant["tie_rule"] == "longest_suit" else 0
        return Setup(
            players=players,
            seats=players,
            cards=CARDS,
            hand_size=HAND_SIZES[players],
            opening=FACE_UP_AT_THE_START[players],
            num_hands=1,
            worst_score=all_losses,
            worst_margin=all_losses - math.ceil(all_gains / (players - 1)),
            switches=reveal_trump | longest_suit,
        )

    def feature_fields(self, setup: Setup) -> list[FieldSpec]:
        return observation.feature_fields(setup)

    def hidden_fields(self, setup: Setup) -> list[FieldSpec]:
        return observation.hidden_fields(setup)
