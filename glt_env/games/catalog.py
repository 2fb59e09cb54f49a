"""Compiled code reaches a game's rules only through the functions here."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

from ..engine import history, phases
from ..engine.jit import inlined
from ..engine.jit.linking import register_choice
from ..engine.row import SPECIALISED_ROW, TRICK_GAME_ROW, Row
from ..engine.tricks import card_played_next
from . import heuristics
from .glt import heuristic as glt_heuristic
from .glt import observation as glt_observation
from .glt import rules as glt
from .greem import heuristic as greem_heuristic
from .greem import observation as greem_observation
from .greem import rules as greem
from .trick_game import history as compact_history
from .trick_game import observation

F = TypeVar("F", bound=Callable[..., Any])


def by_row_type(specialised: F, in_a_trick_game: F) -> F:
    """One compiled function that is either of two. A kernel for one type of row has none of the other's code."""

    @functools.wraps(in_a_trick_game)
    def either(*arguments: object) -> None:
        raise TypeError("only compiled code can call this")

    register_choice(either, {SPECIALISED_ROW: specialised, TRICK_GAME_ROW: in_a_trick_game})
    return cast(F, either)


def _by_game(in_glt: F, in_greem: F, in_a_trick_game: F) -> F:
    """One compiled function that runs the function of the row's own game."""

    def specialised(game: Row, *arguments: object) -> object:
        if game.game_id == glt.GAME_ID:
            return in_glt(game, *arguments)
        return in_greem(game, *arguments)

    def general(game: Row, *arguments: object) -> object:
        return in_a_trick_game(game, *arguments)

    # Numba names the machine code after these.
    specialised.__qualname__ = general.__qualname__ = f"{in_glt.__name__}_by_game"
    return cast(F, by_row_type(inlined(specialised), inlined(general)))


begin_hand = _by_game(glt.begin_hand, greem.begin_hand, phases.begin_hand)
"""Go on to the first choice, once the cards are dealt."""
legal_cards = _by_game(glt.legal_cards, greem.legal_cards, phases.legal_choices)
play_card = _by_game(glt.play_card, greem.play_card, phases.make_choice)
"""Make a legal choice, and go on until a real player is on turn or the hand is over."""
hand_score = _by_game(glt.hand_score, greem.hand_score, phases.hand_score)
"""A seat's score for a finished hand, in score units."""
recall_choice = by_row_type(card_played_next, phases.recall_choice)

write_history = by_row_type(history.write_history, compact_history.write_history)
read_history = by_row_type(history.read_history, compact_history.read_history)
write_features = _by_game(glt_observation.write_features, greem_observation.write_features, observation.write_features)
"""Write the `feature_fields` of an observer at `out[at:]`, and return where they end."""
write_hidden = _by_game(glt_observation.write_hidden, greem_observation.write_hidden, observation.write_hidden)

heuristic_card = _by_game(glt_heuristic.heuristic_card, greem_heuristic.heuristic_card, heuristics.heuristic_choice)
