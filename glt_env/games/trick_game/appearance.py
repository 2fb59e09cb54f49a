"""What the table of a `TrickGame` shows."""

from functools import partial

from ...engine.appearance import Appearance, Board, BoardRow, Suit, Words
from ...engine.cards import members
from ...engine.row import Row
from ..greem.appearance import APPEARANCE as STANDARD
from .deck import rank_names, suit_names
from .definition import TrickGame


def appearance_of(game: TrickGame, doc: str) -> Appearance:
    styles = {suit.name: suit for suit in STANDARD.suits}
    suits = tuple(
        styles.get(name, Suit(name, name[0], "#3a4150", 0))._replace(cards=game.deck.suit(name))
        for name in suit_names(game.deck)
    )
    return Appearance(
        suits=suits,
        ranks=tuple((rank,) for rank in rank_names(game.deck)),
        rules=lambda row: doc.split("\n\n"),
        board=partial(_board, suits),
        outcome=lambda row, trick, words: ".",
        pile_label="won",
    )


def _board(suits: tuple[Suit, ...], game: Row, words: Words) -> Board:
    return Board("Played", "", [BoardRow(members(game.played & suit.cards), [], "") for suit in suits])
