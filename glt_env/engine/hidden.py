"""What the state adds to the observation of the player on turn: the cards that they cannot see."""

from .bits import Bits, write
from .cards import NO_CARDS, Cards, count, just
from .history import seat_at
from .jit import inlined
from .layout import FieldSpec
from .ranks import depths_and_heights, lengths
from .row import Row, Setup
from .tricks import stock_card, stock_size

STOCK_AHEAD = 3


def hidden_card_fields(setup: Setup) -> list[FieldSpec]:
    others, cards = setup.players - 1, setup.cards
    return [
        FieldSpec("viewer", (setup.players,), "hidden", "The player from whose seat the other fields count"),
        FieldSpec("face_down", (setup.face_down, cards), "hidden", "The face-down stock cards, the next one first"),
        FieldSpec("other_hands", (others, cards), "hidden", "The other players' cards"),
        FieldSpec("other_ranks", (others, 3, cards), "hidden_ranks", "Their depths, heights and lengths"),
        FieldSpec(
            "stock_depths",
            (min(setup.face_down, STOCK_AHEAD), cards),
            "hidden_ranks",
            "The depths of the next face-down cards",
        ),
    ]


@inlined
def _face_down_card(game: Row, ahead: int) -> Cards:
    depth = count(game.face_up) + ahead
    return just(stock_card(game, depth)) if depth < stock_size(game) else NO_CARDS


@inlined
def write_hidden_cards(game: Row, viewer: int, rivals: Cards, out: Bits, at: int) -> int:
    live, face_down = game.hands[viewer] | rivals, game.face_down
    at = write(out, at, 1 << viewer, game.players)
    for ahead in range(face_down):
        at = write(out, at, _face_down_card(game, ahead), game.cards)
    for place in range(1, game.players):
        at = write(out, at, game.hands[seat_at(game, viewer, place)], game.cards)
    for place in range(1, game.players):
        hand = game.hands[seat_at(game, viewer, place)]
        for code in (*depths_and_heights(game.suits, hand, live), lengths(game.suits, hand)):
            at = write(out, at, code, game.cards)
    for ahead in range(min(face_down, STOCK_AHEAD)):
        at = write(out, at, depths_and_heights(game.suits, _face_down_card(game, ahead), live)[0], game.cards)
    return at
