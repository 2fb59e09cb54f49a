"""A `TrickGame` as the rest of the code sees any game."""

from contextlib import suppress
from functools import lru_cache

from ...engine.cards import members
from ...engine.layout import FieldSpec
from ...engine.row import NO_CARD, TRICK_GAME_ROW, Rows, Setup
from ...engine.rule_calls import RULE_NAMES, RuleError
from ..description import Description, blank_row
from ..heuristics import GAME_IDS, NO_HEURISTIC
from . import history, kernels, observation
from .appearance import appearance_of
from .compiling import CompiledRules, compile_rules
from .deck import card_names
from .definition import TURN_UP, TrickGame, written_rules

PROBED_HANDS, PROBED_NUMBERS = 2000, 100


class TrickGameDescription(Description):
    """`switches` are the game's options that are on or off, in order, for its heuristic to read."""

    row_type = TRICK_GAME_ROW

    def __init__(self, name: str, title: str, doc: str, game: TrickGame, switches: list[bool]) -> None:
        self.name, self.title, self.doc, self.trick_game = name, title, doc, game
        self.low_score_wins, self.version = game.low_score_wins, game.version
        self.has_heuristic = name in GAME_IDS
        setup = _setup(game, GAME_IDS.get(name, NO_HEURISTIC), switches if self.has_heuristic else [])
        super().__init__(setup, appearance_of(game, doc), card_names(game.deck))

        self.compiled = rules = compile_rules(name, game)
        self.reads_hand_number = rules.reads_number
        self._written = sum(1 << RULE_NAMES.index(rule) for rule in written_rules(game))
        self.can_redeal = game.legal_cards is None or _is_regular(setup, self.suits, self._written, rules)

    def blank_row(self) -> Rows:
        assert self.compiled is not None
        row = _row_with(self.setup, self.suits, self._written, self.compiled)
        row["irregular"] = not self.can_redeal
        return row

    def history_fields(self) -> list[FieldSpec]:
        return history.history_fields(self.setup)

    def feature_fields(self) -> list[FieldSpec]:
        return observation.feature_fields(self.setup, len(self.suits))

    def hidden_fields(self) -> list[FieldSpec]:
        return observation.hidden_fields(self.setup)


def _setup(game: TrickGame, game_id: int, switches: list[bool]) -> Setup:
    cards, opening = len(card_names(game.deck)), int(game.trump == TURN_UP)
    lowest, highest = game.score_range
    return Setup(
        game_id=game_id,
        players=game.players,
        seats=game.players,
        num_teams=len(game.teams) if game.teams else game.players,
        cards=cards,
        hand_size=game.hand_size,
        opening=opening,
        hidden_stock=cards - game.players * game.hand_size - opening,
        num_hands=game.players,
        score_sign=-1 if game.low_score_wins else 1,
        lowest_score=lowest,
        highest_score=highest,
        worst_margin=lowest - highest,
        switches=sum(is_on << bit for bit, is_on in enumerate(switches)),
        fixed_trump=game.deck.suit(game.trump) if isinstance(game.trump, str) and not opening else 0,
        opening_card=NO_CARD if game.opening_card is None else members(game.deck.cards(game.opening_card))[0],
        num_bids=game.bids,
        pass_cards=game.pass_cards,
        pass_cycle=tuple(game.pass_to) if game.pass_cards else (),
    )


def _row_with(setup: Setup, suits: tuple[int, ...], written: int, rules: CompiledRules) -> Rows:
    row = blank_row(TRICK_GAME_ROW, setup, suits)
    for field, address in rules.addresses.items():
        row[field] = address
    row["written_rules"], row["reads_number"] = written, rules.reads_number
    return row


@lru_cache(maxsize=256)
def _is_regular(setup: Setup, suits: tuple[int, ...], written: int, rules: CompiledRules) -> bool:
    numbers = PROBED_NUMBERS if rules.reads_number else max(len(setup.pass_cycle), 1)
    for number in range(numbers):
        hands = PROBED_HANDS // (min(numbers, setup.num_hands) if number < setup.num_hands else numbers)
        with suppress(RuleError):  # a rule need not serve every number, and a real mistake is reported in play
            if kernels.is_irregular(_row_with(setup, suits, written, rules), number, hands):
                return False
    return True
