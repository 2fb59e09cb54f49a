"""What a table of GREEM shows, and its rules in words."""

from statistics import fmean

from ...engine.appearance import Appearance, Board, BoardRow, Suit, Words, counted, face_down, points, turned_up_after
from ...engine.cards import Cards, members
from ...engine.row import Row
from .rules import PLACE_POINTS, SUITS, longest_suit_breaks_ties, reveals_trump

_SUITS = tuple(
    Suit(*style, cards)
    for style, cards in zip(
        [
            ("Clubs", "♣", "#23863f"),
            ("Diamonds", "♦", "#1f66cc"),
            ("Hearts", "♥", "#c8202b"),
            ("Spades", "♠", "#3a4150"),
        ],
        SUITS,
        strict=True,
    )
)


def _rules(game: Row) -> list[str]:
    shown = int(game.opening) + reveals_trump(game)
    start = f"{counted(shown, 'card')} of it" if shown else "none of it"
    if reveals_trump(game):
        trump = (
            "The Scoring Deck card turned up last gives the trump suit for the trick. Trumps may be led. The best"
            " trump in a trick takes it. Without a trump, the best card of the led suit does."
        )
    else:
        trump = "There are no trumps: the best card of the led suit takes the trick."
    if longest_suit_breaks_ties(game):
        ties = (
            "If any two suits finish level in the Scoring Deck, those values do not apply. Instead, you score the"
            " number of cards in the suit of which you won the most."
        )
    else:
        ties = "Level suits get the average of the places that they fill: counts of 4, 4, 3, 1 pay 2.5, 2.5, 1, -1."
    return [
        "The deck is the usual 52 cards, with aces high. A card's name is its rank (2-9, T for ten, J, Q, K, A) and"
        " then its suit (C, D, H, S).",
        f"Each player gets {game.hand_size} cards, and the other {game.cards - game.players * game.hand_size} are the"
        f" Scoring Deck. Play starts with {start} face up. After each trick one more is turned up, until all show.",
        "The player on the dealer's left leads first, with any card, and play goes clockwise.",
        "You must follow the led suit if you can. If you cannot, play any card.",
        f"{trump} Whoever takes a trick keeps its cards and leads the next.",
        "After the last trick, the suits are put in order of how many cards each has in the Scoring Deck. Every card"
        " that you won scores by its suit: +3 for the suit with the most, then +2, then +1, and -1 for the fewest.",
        ties,
    ]


def _board(game: Row, words: Words) -> Board:
    cards = [members(game.face_up & suit) for suit in SUITS]
    lengths, hidden = list(map(len, cards)), face_down(game)
    if longest_suit_breaks_ties(game) and len(set(lengths)) < len(lengths):
        rows = [BoardRow(row, [], "") for row in cards]
        note = f"{hidden} face down; suits tie so far" if hidden else "suits tie, so longest piles score"
        return Board("Scoring Deck", note, rows)
    rows = []
    for row in cards:
        place = sum(length > len(row) for length in lengths)
        worth = fmean(PLACE_POINTS[place : place + lengths.count(len(row))])
        rows.append(BoardRow(row, [], f"{'+' * (worth > 0)}{points(worth)} a card{' so far' if hidden else ''}"))
    return Board("Scoring Deck", f"{hidden} face down" if hidden else "", rows)


def _outcome(game: Row, trick: int, words: Words) -> str:
    card = turned_up_after(game, trick + reveals_trump(game))  # the first trump took one card already
    return f". The Scoring Deck turned up {words.listed(card)}." if card else "."


def _trump_in(game: Row, trick: int) -> Cards:
    return next((suit for suit in SUITS if reveals_trump(game) and suit & turned_up_after(game, trick)), 0)


APPEARANCE = Appearance(
    suits=_SUITS,
    ranks=(
        *((str(number),) for number in range(2, 10)),
        ("10", "T", "ten"),
        ("J", "jack"),
        ("Q", "queen"),
        ("K", "king"),
        ("A", "ace"),
    ),
    rules=_rules,
    board=_board,
    outcome=_outcome,
    pile_label="won",
    trump_in=_trump_in,
)
