"""From a game to an observation or a state, and from an observation back to a game."""

from enum import IntEnum

from ..engine.bits import Bits, assume
from ..engine.cards import NO_CARDS, Cards, count, lowest, suits_of
from ..engine.description import Description, FieldSpec, Setup
from ..engine.features import race_fields, write_race
from ..engine.history import history_fields, read_history, write_history
from ..engine.jit import compiled, inlined, unaliased
from ..engine.row import Row
from ..engine.tricks import hand_is_over
from . import catalog
from .flow import end_game, play, start_hand

OBSERVATION_VERSION = 1


class Detail(IntEnum):
    """How much of an observation to write. Each level starts with the one before."""

    NONE = 0
    HISTORY = 1
    FULL = 2


_HISTORY, _FULL = int(Detail.HISTORY), int(Detail.FULL)

# The table that `glt_env.env()` makes.
_DEFAULT = catalog.GAMES[0].setup(catalog.GAMES[0].default_players)
_DEFAULT_SUITS = suits_of(catalog.GAMES[0].suits)
_DEFAULT_UNIT = catalog.GAMES[0].score_unit


def observation_specs(description: Description, setup: Setup) -> list[FieldSpec]:
    return history_fields(setup) + description.feature_fields(setup) + race_fields(setup)


@inlined
def write_view(game: Row, observer: int, detail: int, out: Bits, at: int) -> int:
    """Write an observation at `out[at:]`, and return where it ends. `detail` is the value of a `Detail`."""
    if game.game_id == 0 and game.players == _DEFAULT.players and game.suits == _DEFAULT_SUITS:
        return _write_at_default_table(game, observer, detail, out, at)
    return _write_at_any_table(game, observer, detail, out, at)


@unaliased
def _write_at_default_table(game: Row, observer: int, detail: int, out: Bits, at: int) -> int:
    """The same code again, with the table's sizes known to the compiler, which then unrolls its loops."""
    assume(game.game_id == 0)
    assume(game.suits == _DEFAULT_SUITS)
    assume(game.score_unit == _DEFAULT_UNIT)
    assume(game.players == _DEFAULT.players)
    assume(game.seats == _DEFAULT.seats)
    assume(game.cards == _DEFAULT.cards)
    assume(game.hand_size == _DEFAULT.hand_size)
    return _write_fields(game, observer, detail, out, at)


@unaliased
def _write_at_any_table(game: Row, observer: int, detail: int, out: Bits, at: int) -> int:
    return _write_fields(game, observer, detail, out, at)


@inlined
def _write_fields(game: Row, observer: int, detail: int, out: Bits, at: int) -> int:
    assume(observer >= 0)
    players, score_unit = game.players, game.score_unit  # read here, while the compiler still knows their values
    if detail >= _HISTORY:
        at = write_history(game, observer, out, at)
    if detail == _FULL:
        at = catalog.write_features(game, observer, out, at)
        at = write_race(game, players, score_unit, observer, out, at)
    return at


@inlined
def write_observation(game: Row, observer: int, out: Bits, at: int) -> int:
    return write_view(game, observer, _FULL, out, at)


def state_specs(description: Description, setup: Setup) -> list[FieldSpec]:
    return observation_specs(description, setup) + description.hidden_fields(setup)


@compiled
def write_state(game: Row, out: Bits, at: int) -> int:
    return catalog.write_hidden(game, game.turn, out, write_observation(game, game.turn, out, at))


@compiled
def rebuild(observation: Bits, game: Row, seen: Row) -> None:
    """Replay an observation's hand through the rules, with the observer as player 0 and no other player's cards.

    Both rows must belong to the observation's table; `seen` is scratch space. Any bytes are safe to pass.
    """
    read_history(observation, seen)
    game.dealer, game.hands_left = seen.dealer, seen.hands_left
    for seat in range(game.seats):
        game.totals[seat] = seen.totals[seat]
    for place in range(game.cards):
        game.deal[place] = seen.deal[place]
    start_hand(game)
    for player in range(game.players):
        game.hands[player] = NO_CARDS
    game.hands[0] = seen.hands[0] | seen.played_by[0]
    game.legal = catalog.legal_cards(game)
    while next_card_seen(game, seen):
        play(game, lowest(next_card_seen(game, seen)))
    if not game.hands_left:
        end_game(game)


@inlined
def cards_add_up(game: Row) -> bool:
    """Whether, in a rebuilt position, no card is in two places and player 0 holds a hand that fits their plays."""
    hand, placed = game.hands[0], game.face_up
    for player in range(game.players):
        if game.played_by[player] & placed:
            return False
        placed |= game.played_by[player]
    return count(hand | game.played_by[0]) == game.hand_size and not hand & (placed | game.lacks[0])


@inlined
def next_card_seen(game: Row, later: Row) -> Cards:
    """The card that the player on turn has played in a later position of the same hand; no cards if they have not."""
    if hand_is_over(game) or game.turn >= game.players:
        return NO_CARDS
    return later.tricks[game.tricks_done] & later.played_by[game.turn] & ~game.played
