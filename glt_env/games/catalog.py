"""The list of games. Compiled code reaches a game's rules only through the functions here."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar, cast

from ..engine.description import Description
from ..engine.jit import inlined
from ..engine.row import Row
from .glt.description import GoodLittleTricks
from .greem.description import Greem

F = TypeVar("F", bound=Callable[..., Any])

GAMES: tuple[Description, ...] = (GoodLittleTricks(), Greem())
"""Each game with its default options. A row's `game_id` is its game's index here."""


def _by_game(functions: Sequence[F], game_id: int = 0) -> F:
    """One compiled function that runs the row's own game's function, given one for each game in order."""
    own = functions[game_id]
    if game_id == len(functions) - 1:
        return own
    later = _by_game(functions, game_id + 1)

    def dispatch(game: Row, *arguments: object) -> object:
        if game.game_id == game_id:
            return own(game, *arguments)
        return later(game, *arguments)

    dispatch.__qualname__ = f"{own.__name__}_from_game_{game_id}"  # Numba names the machine code after this
    return cast(F, inlined(dispatch))


begin_hand = _by_game([game.rules.begin_hand for game in GAMES])
legal_cards = _by_game([game.rules.legal_cards for game in GAMES])
play_card = _by_game([game.rules.play_card for game in GAMES])
hand_score = _by_game([game.rules.hand_score for game in GAMES])
write_features = _by_game([game.rules.write_features for game in GAMES])
write_hidden = _by_game([game.rules.write_hidden for game in GAMES])
heuristic_card = _by_game([game.rules.heuristic_card for game in GAMES])

_SIGNS = tuple(-1 if game.low_score_wins else 1 for game in GAMES)


@inlined
def score_sign(game: Row) -> int:
    """What to multiply a score by, so that higher is better."""
    return _SIGNS[game.game_id]
