"""A `TrickGame` as the rest of the code sees any game."""

from ...engine.cards import members
from ...engine.layout import FieldSpec
from ...engine.row import CONTRACT_ROW, NO_CARD, Rows, Setup
from ...engine.rule_calls import FIRST_ORDER
from ..description import Description
from . import contract_history, contract_observation, history, observation
from .appearance import appearance_of
from .compiler.rulebook import Rulebook, rulebook_for
from .deck import card_names
from .definition import DEALERS_CARD, TURN_UP, TrickGame, row_type_of, rules_digest

GAME_ID = 2


class TrickGameDescription(Description):
    rulebook: Rulebook

    def __init__(self, name: str, title: str, doc: str, game: TrickGame, is_built_in: bool) -> None:
        self.name, self.title, self.doc, self.trick_game = name, title, doc, game
        self.low_score_wins, self.version, self.row_type = game.low_score_wins, game.version, row_type_of(game)
        super().__init__(_setup(game), appearance_of(game, doc, self.blank_row), card_names(game.deck))
        self.call_names = game.calls.names if game.calls else self.call_names
        self.has_heuristic = game.heuristic is not None
        self._has_contracts = self.row_type == CONTRACT_ROW
        self.total_bits = contract_history.TOTAL_BITS if self._has_contracts else self.total_bits

        self.rulebook = rulebook_for(name, game)
        self.rules_digest = None if is_built_in else rules_digest(game)
        self.reads_hand_number = "number" in self.rulebook.attributes
        self.reads_totals = "totals" in self.rulebook.attributes
        self.infers_exactly = is_built_in or game.legal_cards is None

    def blank_row(self) -> Rows:
        row = super().blank_row()
        row["rules"], row["written_rules"], row["order_at"] = self.rulebook.address, self.rulebook.written, FIRST_ORDER
        row["reads_number"], row["must_if_able"] = self.reads_hand_number, self.infers_exactly
        row["deck"] = sum(self.suits)
        return row

    def history_fields(self) -> list[FieldSpec]:
        return (contract_history.history_fields if self._has_contracts else history.history_fields)(self.setup)

    def feature_fields(self) -> list[FieldSpec]:
        fields = contract_observation.feature_fields if self._has_contracts else observation.feature_fields
        return fields(self.setup, len(self.suits))

    def hidden_fields(self) -> list[FieldSpec]:
        return (contract_observation.hidden_fields if self._has_contracts else observation.hidden_fields)(self.setup)


def _setup(game: TrickGame) -> Setup:
    cards, opening = len(card_names(game.deck)), int(game.trump == TURN_UP)
    lowest, highest = game.score_range
    num_teams = len(game.teams) if game.teams else game.players
    worst_score = -highest if game.low_score_wins else lowest
    is_a_suit = isinstance(game.trump, str) and game.trump not in (TURN_UP, DEALERS_CARD)
    setup = Setup(
        game_id=GAME_ID,
        players=game.players,
        seats=game.players,
        num_teams=num_teams,
        cards=cards,
        hand_size=game.hand_size,
        opening=opening,
        hidden_stock=cards - game.players * game.hand_size - opening,
        num_hands=game.players,
        score_sign=-1 if game.low_score_wins else 1,
        lowest_score=lowest,
        highest_score=highest,
        worst_margin=lowest - highest if num_teams > 1 else min(lowest - highest, worst_score),
        fixed_trump=game.deck.suit(str(game.trump)) if is_a_suit else 0,
        opening_card=NO_CARD if game.opening_card is None else members(game.deck.cards(game.opening_card))[0],
        num_bids=len(game.calls.names) if game.calls else game.bids,
        pass_cards=game.pass_cards,
        pass_cycle=tuple(game.pass_to) if game.pass_cards else (),
        num_rising=len(game.calls.rising) if game.calls else 0,
        most_in_a_row=game.calls.most if game.calls else 0,
        num_orders=len(game.orders),
        widow=game.widow,
        shows_dealers_card=game.trump == DEALERS_CARD,
    )
    return setup._replace(cycle=game.cycle) if game.cycle else setup
