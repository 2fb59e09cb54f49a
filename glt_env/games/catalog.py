"""Compiled code reaches a game's rules only through the functions here."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from ..engine import history, phases
from ..engine.contracts import phases as contracts
from ..engine.jit import inlined
from ..engine.kinds import by_row_type
from ..engine.row import Row
from ..engine.tricks import card_played_next
from .glt import heuristic as glt_heuristic
from .glt import observation as glt_observation
from .glt import rules as glt
from .greem import heuristic as greem_heuristic
from .greem import observation as greem_observation
from .greem import rules as greem
from .trick_game import advice, contract_history, contract_observation, observation
from .trick_game import history as compact_history

F = TypeVar("F", bound=Callable[..., Any])


def _by_game(in_glt: F, in_greem: F, in_a_trick_game: F, in_a_contract_game: F) -> F:
    """One compiled function that runs the function of the row's own game."""

    def specialised(game: Row, *arguments: object) -> object:
        if game.game_id == glt.GAME_ID:
            return in_glt(game, *arguments)
        return in_greem(game, *arguments)

    def declared(game: Row, *arguments: object) -> object:
        return in_a_trick_game(game, *arguments)

    def with_contracts(game: Row, *arguments: object) -> object:
        return in_a_contract_game(game, *arguments)

    for function in (specialised, declared, with_contracts):
        function.__qualname__ = f"{in_glt.__name__}_by_game"  # Numba names the machine code after it
    return cast(F, by_row_type(inlined(specialised), inlined(declared), inlined(with_contracts)))


begin_hand = _by_game(glt.begin_hand, greem.begin_hand, phases.begin_hand, contracts.begin_hand)
"""Go on to the first choice, once the cards are dealt."""
legal_choices = _by_game(glt.legal_cards, greem.legal_cards, phases.legal_choices, contracts.legal_choices)
make_choice = _by_game(glt.play_card, greem.play_card, phases.make_choice, contracts.make_choice)
"""Make a legal choice, and go on until a real player is on turn or the hand is over."""
hand_score = _by_game(glt.hand_score, greem.hand_score, phases.hand_score, phases.hand_score)
"""A seat's score for a finished hand, in score units."""
recall_choice = by_row_type(card_played_next, phases.recall_choice, contracts.recall_choice)

write_history = by_row_type(history.write_history, compact_history.write_history, contract_history.write_history)
read_history = by_row_type(history.read_history, compact_history.read_history, contract_history.read_history)
write_features = _by_game(
    glt_observation.write_features,
    greem_observation.write_features,
    observation.write_features,
    contract_observation.write_features,
)
"""Write the `feature_fields` of an observer at `out[at:]`, and return where they end."""
write_hidden = _by_game(
    glt_observation.write_hidden,
    greem_observation.write_hidden,
    observation.write_hidden,
    contract_observation.write_hidden,
)

heuristic_choice = _by_game(
    glt_heuristic.heuristic_card,
    greem_heuristic.heuristic_card,
    advice.heuristic_choice,
    advice.heuristic_with_contracts,
)
