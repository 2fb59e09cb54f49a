"""The declaration of Good Little Tricks: its options and its tables."""

from typing import ClassVar, cast

from ..._checks import as_integer, is_list, whole_number
from ...engine.hidden import hidden_card_fields
from ...engine.layout import FieldSpec
from ...engine.row import Setup
from ..description import Description, Option, Variant, choice
from . import observation, rules
from .appearance import appearance_of
from .rules import SUIT_SIZES

HANDS_IN_A_GAME = {2: 4, 3: 6, 4: 4, 5: 5}
DUMMY_LINE = 3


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


class GoodLittleTricks(Description):
    name = "glt"
    title = "Good Little Tricks"
    options: ClassVar = {
        "suits": Option(SUIT_SIZES, _checked_suits),
        "sweeps": choice(True, False),
        "lead_trump": choice(False, True),
    }
    table_sizes = tuple(HANDS_IN_A_GAME)
    low_score_wins = True
    lead_rule = "a trump may be led only from a hand that holds nothing else"

    def __init__(self, num_players: int | None, variant: Variant) -> None:
        players = whole_number(f"num_players for {self.title}", 3 if num_players is None else num_players, 2, 5)
        sizes = cast(tuple[int, ...], variant["suits"])
        # Every deck has at least five cards, so each seat gets one.
        cards, has_dummy = sum(sizes), players == 2
        seats = players + has_dummy
        hand_size, spares = divmod(cards, seats)
        if has_dummy and spares:
            raise ValueError(
                f"suits={sizes} makes {cards} cards, which two players and the Dummy cannot share equally."
                " With two players, choose suits whose sizes add up to a multiple of 3, such as (2, 3, 4) or (3, 4, 5)."
            )
        sweeps = rules.SWEEPS if variant["sweeps"] else 0
        lead_trump = rules.LEAD_TRUMP if variant["lead_trump"] else 0
        setup = Setup(
            game_id=rules.GAME_ID,
            players=players,
            seats=seats,
            num_teams=players,
            cards=cards,
            hand_size=hand_size,
            opening=min(DUMMY_LINE, hand_size) if has_dummy else spares,
            num_hands=HANDS_IN_A_GAME[players],
            score_sign=-1,
            lowest_score=0,
            highest_score=cards,
            worst_margin=-cards,
            switches=sweeps | lead_trump,
        )
        appearance = appearance_of(sizes)
        names = [f"{suit.name[0]}{rank + 1}" for suit in appearance.suits for rank in range(suit.cards.bit_count())]
        super().__init__(setup, appearance, tuple(names))
        self.sweep_score = cards if sweeps else None

    def feature_fields(self) -> list[FieldSpec]:
        return observation.feature_fields(self.setup)

    def hidden_fields(self) -> list[FieldSpec]:
        return hidden_card_fields(self.setup)
