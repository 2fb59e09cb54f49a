"""What the state adds to the observation of the player on turn: the cards that they cannot see."""

from .bits import Bits, write
from .cards import NO_CARDS, Suits, count, just
from .description import FieldSpec, Setup
from .features import suit_lengths
from .history import seat_at
from .jit import inlined
from .row import Game
from .tricks import stock_card, stock_size


def secret_fields(setup: Setup) -> list[FieldSpec]:
    others, cards = setup.players - 1, setup.cards
    return [
        FieldSpec("viewer", (setup.players,), "viewer", "The player from whose seat the other fields count"),
        FieldSpec("face_down", (setup.face_down, cards), "stock", "The stock cards still face down, the next one first"),
        FieldSpec("other_hands", (others, cards), "hidden", "The other players' cards"),
        FieldSpec("other_lengths", (others, cards), "hidden", "Their cards in each suit, in unary"),
    ]


@inlined
def write_secrets(game: Game, suits: Suits, viewer: int, out: Bits, at: int) -> int:
    at = write(out, at, 1 << viewer, game.players)
    for ahead in range(stock_size(game) - game.opening):
        depth = count(game.face_up) + ahead
        at = write(out, at, just(stock_card(game, depth)) if depth < stock_size(game) else NO_CARDS, game.cards)
    for place in range(1, game.players):
        at = write(out, at, game.hands[seat_at(game, viewer, place)], game.cards)
    for place in range(1, game.players):
        at = write(out, at, suit_lengths(suits, game.hands[seat_at(game, viewer, place)]), game.cards)
    return at
