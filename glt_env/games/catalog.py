"""Compiled code reaches a game's rules only through the functions here."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from ..engine.jit import inlined
from ..engine.row import Row
from .glt import heuristic as glt_heuristic
from .glt import observation as glt_observation
from .glt import rules as glt
from .greem import heuristic as greem_heuristic
from .greem import observation as greem_observation
from .greem import rules as greem

F = TypeVar("F", bound=Callable[..., Any])


def _by_game(in_glt: F, in_greem: F) -> F:
    """One compiled function that runs the function of the row's own game."""

    def dispatch(game: Row, *arguments: object) -> object:
        if game.game_id == glt.GAME_ID:
            return in_glt(game, *arguments)
        return in_greem(game, *arguments)

    dispatch.__qualname__ = f"{in_glt.__name__}_by_game"  # Numba names the machine code after this
    return cast(F, inlined(dispatch))


begin_hand = _by_game(glt.begin_hand, greem.begin_hand)
"""Begin the first trick, once the cards are dealt."""
legal_cards = _by_game(glt.legal_cards, greem.legal_cards)
play_card = _by_game(glt.play_card, greem.play_card)
"""Play a legal card, and go on until a real player is on turn or the hand is over."""
hand_score = _by_game(glt.hand_score, greem.hand_score)
"""A seat's score for a finished hand, in score units."""
write_features = _by_game(glt_observation.write_features, greem_observation.write_features)
"""Write the `feature_fields` of an observer at `out[at:]`, and return where they end."""
write_hidden = _by_game(glt_observation.write_hidden, greem_observation.write_hidden)
heuristic_card = _by_game(glt_heuristic.heuristic_card, greem_heuristic.heuristic_card)
