"""The one module that knows which games exist. Compiled code reaches a game's rules only through it."""

from .core.bits import Bits
from .core.cards import Cards
from .core.jit import compiled, inlined
from .core.row import Game
from .glt import description as glt
from .glt import heuristic as glt_heuristic
from .glt import observation as glt_observation
from .glt import rules as glt_rules
from .greem import description as greem
from .greem import heuristic as greem_heuristic
from .greem import observation as greem_observation
from .greem import rules as greem_rules

# A row's `game_id` is its game's index here.
GAMES = (glt.DESCRIPTION, greem.DESCRIPTION)
GLT, GREEM = range(len(GAMES))
_SIGNS = tuple(-1 if game.low_score_wins else 1 for game in GAMES)


@inlined
def score_sign(game: Game) -> int:
    """What to multiply a score by, so that higher is better."""
    return _SIGNS[int(game.game_id)]


@inlined
def begin_hand(game: Game) -> None:
    if game.game_id == GLT:
        glt_rules.begin_hand(game)
    else:
        greem_rules.begin_hand(game)


@inlined
def legal_cards(game: Game) -> Cards:
    if game.game_id == GLT:
        return glt_rules.legal_cards(game)
    return greem_rules.legal_cards(game)


@inlined
def play_card(game: Game, card: int) -> None:
    if game.game_id == GLT:
        glt_rules.play_card(game, card)
    else:
        greem_rules.play_card(game, card)


@compiled
def hand_score(game: Game, seat: int) -> int:
    if game.game_id == GLT:
        return glt_rules.hand_score(game, seat)
    return greem_rules.hand_score(game, seat)


@inlined
def write_features(game: Game, observer: int, out: Bits, at: int) -> int:
    if game.game_id == GLT:
        return glt_observation.write_features(game, observer, out, at)
    return greem_observation.write_features(game, observer, out, at)


@inlined
def write_hidden(game: Game, viewer: int, out: Bits, at: int) -> int:
    if game.game_id == GLT:
        return glt_observation.write_hidden(game, viewer, out, at)
    return greem_observation.write_hidden(game, viewer, out, at)


@inlined
def heuristic_card(game: Game) -> int:
    if game.game_id == GLT:
        return glt_heuristic.heuristic_card(game)
    return greem_heuristic.heuristic_card(game)
