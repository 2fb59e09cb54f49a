"""From a game to an observation or a state, and from an observation back to a game."""

from enum import IntEnum

from ..engine.bits import LANES, Bits, assume, ones, read
from ..engine.cards import NO_CARDS, Cards, count, just, suits_of, whole_suits
from ..engine.features import write_race
from ..engine.hidden_moves import dealt_hand
from ..engine.jit import compiled, inlined, kernel, unaliased
from ..engine.kinds import by_row_type, with_contracts
from ..engine.row import MAX_CARDS, NO_CHOICE, NOBODY, Row, Rows
from ..engine.tricks import lay_out
from . import catalog
from .consistency import cards_add_up
from .flow import end_game, play
from .glt import rules as glt

OBSERVATION_VERSION = 1


class Detail(IntEnum):
    """How much of an observation to write. Each level starts with the one before."""

    NONE = 0
    HISTORY = 1
    FULL = 2


_HISTORY, _FULL = int(Detail.HISTORY), int(Detail.FULL)

# The table that `glt_env.env()` makes.
_USUAL_PLAYERS, _USUAL_CARDS, _USUAL_SUITS = 3, sum(glt.SUIT_SIZES), suits_of(whole_suits(glt.SUIT_SIZES))
_STANDARD_SUITS = suits_of(whole_suits([13] * 4))


@inlined
def _write_specialised(game: Row, observer: int, detail: int, out: Bits, at: int) -> int:
    if game.game_id == glt.GAME_ID and game.players == _USUAL_PLAYERS and game.suits == _USUAL_SUITS:
        return _write_at_default_table(game, observer, detail, out, at)
    return _write_at_any_table(game, observer, detail, out, at)


@inlined
def _write_trick_game(game: Row, observer: int, detail: int, out: Bits, at: int) -> int:
    if game.players == 4 and game.suits == _STANDARD_SUITS:
        return _write_at_standard_table(game, observer, detail, out, at)
    return _write_at_any_table(game, observer, detail, out, at)


write_view = by_row_type(_write_specialised, _write_trick_game, _write_trick_game)
"""Write an observation at `out[at:]`, and return where it ends. `detail` is the value of a `Detail`."""


@unaliased
def _write_at_default_table(game: Row, observer: int, detail: int, out: Bits, at: int) -> int:
    """The same code again, with the table's sizes known to the compiler, which then unrolls its loops."""
    assume(game.game_id == glt.GAME_ID)
    assume(game.hand_size == _USUAL_CARDS // _USUAL_PLAYERS)
    assume(game.opening + game.face_down == 0)
    _assume_table(game, _USUAL_PLAYERS, _USUAL_CARDS, _USUAL_SUITS)
    return _write_fields(game, observer, detail, out, at)


@unaliased
def _write_at_standard_table(game: Row, observer: int, detail: int, out: Bits, at: int) -> int:
    """Likewise for any game of four players and the standard deck."""
    _assume_table(game, 4, MAX_CARDS, _STANDARD_SUITS)
    return _write_fields(game, observer, detail, out, at)


@inlined
def _assume_table(game: Row, players: int, cards: int, suits: int) -> None:
    assume(game.suits == suits)
    assume(game.score_unit == 1)
    assume(game.players == players)
    assume(game.seats == players)
    assume(game.cards == cards)


@unaliased
def _write_at_any_table(game: Row, observer: int, detail: int, out: Bits, at: int) -> int:
    return _write_fields(game, observer, detail, out, at)


@inlined
def _write_fields(game: Row, observer: int, detail: int, out: Bits, at: int) -> int:
    assume(observer >= 0)
    players, score_unit = game.players, game.score_unit  # read here, while the compiler still knows their values
    if detail >= _HISTORY:
        at = catalog.write_history(game, observer, out, at)
    if detail == _FULL:
        at = catalog.write_features(game, observer, out, at)
        at = write_race(game, players, score_unit, observer, out, at)
    return at


@inlined
def write_observation(game: Row, observer: int, out: Bits, at: int) -> int:
    return write_view(game, observer, _FULL, out, at)


@compiled
def write_state(game: Row, out: Bits, at: int) -> int:
    return catalog.write_hidden(game, game.turn, out, write_observation(game, game.turn, out, at))


@inlined
def _foresee_opener(game: Row, later: Row) -> None:
    game.opener = later.opener


@inlined
def _foresee_shown_cards(game: Row, later: Row) -> None:
    game.to_be_shown = later.shown


foresee = with_contracts(_foresee_shown_cards, otherwise=_foresee_opener)
"""Tell a row what hidden hands will give away in the course of the hand. `restart_hand` keeps that."""


@compiled
def rebuild(observation: Bits, game: Row, seen: Row) -> None:
    """Replay an observation's hand through the rules, with the observer as player 0 and no other player's cards.

    Both rows must belong to the observation's table; `seen` is scratch space. Any bytes are safe to pass.
    """
    catalog.read_history(observation, seen)
    game.dealer, game.hands_left, game.number = seen.dealer, seen.hands_left, seen.number
    foresee(game, seen)
    for seat in range(game.seats):
        game.totals[seat] = seen.totals[seat]
    for place in range(game.cards):
        game.deal[place] = seen.deal[place]
    if game.pass_cards:  # the observation may come from a table that passes in another order
        game.pass_cycle[game.number % game.cycle_length] = seen.pass_offset
    restart_hand(game, 0, dealt_hand(seen, 0))
    follow(game, seen, NOBODY, game.hand_size)
    if not game.hands_left:
        end_game(game)


@compiled
def restart_hand(game: Row, player: int, cards: Cards) -> None:
    """Go back to the start of the hand, as `player` sees it if they were dealt `cards`."""
    lay_out(game)
    for other in range(game.players):
        game.hands[other] = NO_CARDS
    game.hands[player] = cards
    game.hidden_seats = ones(game.players) & ~(just(player) if cards else 0)
    catalog.begin_hand(game)
    game.legal = catalog.legal_choices(game)


@compiled
def follow(game: Row, later: Row, chooser: int, tricks: int) -> int:
    """Make the moves that a later position of the same hand shows, until `chooser` has a choice.

    Returns what they chose there; or NO_CHOICE if the moves run out first, or `tricks` tricks are done.
    """
    while game.tricks_done < tricks:
        choice = catalog.recall_choice(game, later)
        if choice == NO_CHOICE or (game.turn == chooser and count(game.legal) > 1):
            return choice
        play(game, choice)
    return NO_CHOICE


@kernel
def rebuild_all(observations: Bits, games: Rows, scratch: Rows, detail: int, rewritten: Bits, stride: int) -> int:
    """Rebuild each position, and write its observation again at `rewritten[index * stride:]`.

    Returns -1, or the index of an observation that no game could give.
    """
    width = observations.shape[1]
    for index in range(len(games)):
        observation, start = observations[index], index * stride
        rebuild(observation, games[index], scratch[0])
        if not cards_add_up(games[index]):
            return index
        write_view(games[index], 0, detail, rewritten, start)
        for at in range(0, width, LANES):
            entries = min(LANES, width - at)
            if read(observation, at, entries) != read(rewritten, start + at, entries):
                return index
    return -1
