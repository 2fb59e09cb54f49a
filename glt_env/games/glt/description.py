"""The declaration of Good Little Tricks: its options, tables, rules, fields and look."""

from typing import cast

from ...engine.appearance import Appearance
from ...engine.description import Description, FieldSpec, Rules, Setup
from ...engine.hidden import hidden_card_fields
from . import heuristic, observation, rules
from .appearance import appearance_of
from .options import GltOptions

HANDS_IN_A_GAME = {2: 4, 3: 6, 4: 4, 5: 5}
DUMMY_LINE = 3


class GoodLittleTricks(Description):
    name = "glt"
    title = "Good Little Tricks"
    options = GltOptions
    rules = Rules(
        begin_hand=rules.begin_hand,
        legal_cards=rules.legal_cards,
        play_card=rules.play_card,
        hand_score=rules.hand_score,
        write_features=observation.write_features,
        write_hidden=observation.write_hidden,
        heuristic_card=heuristic.heuristic_card,
    )
    table_sizes = tuple(HANDS_IN_A_GAME)
    default_players = 3
    low_score_wins = True
    lead_rule = "a trump may be led only from a hand that holds nothing else"

    @property
    def suit_sizes(self) -> tuple[int, ...]:
        return cast(tuple[int, ...], self.variant["suits"])

    @property
    def sweep_score(self) -> int | None:
        return sum(self.suit_sizes) if self.variant["sweeps"] else None

    def make_appearance(self) -> Appearance:
        return appearance_of(self.suit_sizes)

    def card_name(self, suit: str, rank: int) -> str:
        return f"{suit[0]}{rank + 1}"

    def setup(self, players: int) -> Setup:
        # Every deck has at least five cards, so each seat gets one.
        cards, has_dummy = sum(self.suit_sizes), players == 2
        seats = players + has_dummy
        hand_size, spares = divmod(cards, seats)
        if has_dummy and spares:
            raise ValueError(
                f"suits={self.suit_sizes} makes {cards} cards, which two players and the Dummy cannot share equally."
                " With two players, choose suits whose sizes add up to a multiple of 3, such as (2, 3, 4) or (3, 4, 5)."
            )
        sweeps = rules.SWEEPS if self.variant["sweeps"] else 0
        lead_trump = rules.LEAD_TRUMP if self.variant["lead_trump"] else 0
        return Setup(
            players=players,
            seats=seats,
            cards=cards,
            hand_size=hand_size,
            opening=min(DUMMY_LINE, hand_size) if has_dummy else spares,
            num_hands=HANDS_IN_A_GAME[players],
            worst_score=-cards,
            worst_margin=-cards,
            switches=sweeps | lead_trump,
        )

    def feature_fields(self, setup: Setup) -> list[FieldSpec]:
        return observation.feature_fields(setup)

    def hidden_fields(self, setup: Setup) -> list[FieldSpec]:
        return hidden_card_fields(setup)
