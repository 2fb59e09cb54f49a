"""What a table of Good Little Tricks shows, and its rules in words."""

from ..core.cards import Cards, members
from ..core.row import Game
from ..core.scene import Board, Look, Row, Suit, Words, joined, turned_up_after
from .rules import CARDS, DECK, SUIT_SIZES, SUITS, has_dummy

_SUITS = tuple(
    Suit(*style, cards)
    for style, cards in zip(
        [
            ("Orange", "●", "#cc6a00"),
            ("Mauve", "◆", "#8551bd"),
            ("Green", "▲", "#23863f"),
            ("Pink", "✿", "#d9489a"),
            ("Blue", "■", "#1f66cc"),
            ("Red", "★", "#c8202b"),
        ],
        SUITS,
        strict=True,
    )
)
SUIT_NAMES = tuple(suit.name for suit in _SUITS)


def _rules(game: Game) -> list[str]:
    sizes = ", ".join(f"{suit.name} {suit.name[0]}1-{suit.name[0]}{suit.cards.bit_count()}" for suit in _SUITS)
    deal = f"Each player gets {game.hand_size} cards."
    if not has_dummy(game) and game.opening:
        deal += f" The {game.opening} left over start face up in the Display, and count as played."
    rules = [
        f"The deck has {CARDS} cards in six suits: {sizes}. Within a suit, the higher number wins.",
        f"{deal} The seat on the dealer's left leads first, and play goes clockwise.",
        "The trump suit is settled anew for each trick: of the suits with a card yet to be played, it is the smallest.",
        "You may lead a trump only if you hold nothing but trumps.",
        "You must follow the led suit if you can. If you cannot, play any card.",
        "The best trump in a trick takes it. Without a trump, the best card of the led suit does. Whoever takes a"
        " trick leads the next.",
        "Nobody keeps a trick: its cards join the Display. If any suit now lies whole in the Display, the player who"
        " took the trick claims all of that suit.",
        "Claims are bad: each claimed card is one point. But claiming every suit is a sweep, which scores 0 for the"
        f" sweeper and {CARDS} for everyone else.",
    ]
    if has_dummy(game):
        rules.append(
            f"The Dummy is a third seat, on the dealer's left. It has {game.opening} cards face up, its line, and turns"
            " up another from its stack after each trick. The line is sorted from the smallest suit to the largest,"
            " and then by number. The Dummy leads the line's last card, trump or not. It follows with the line's best"
            " card of the led suit or, lacking one, the line's first card. It takes tricks, claims and sweeps as a"
            " player does, but cannot win the game."
        )
    return rules


def _in_display(game: Game, tricks: int) -> Cards:
    """Every card that had reached the Display after that many tricks, claimed since or not."""
    return sum(game.tricks[:tricks].tolist()) | (0 if has_dummy(game) else int(game.face_up))


def _board(game: Game, words: Words) -> Board:
    shown, rows = _in_display(game, game.tricks_done), []
    for suit in SUITS:
        owners = [name for name, won in zip(words.seats, game.won.tolist(), strict=False) if won & suit]
        if owners:
            note = f"claimed by {owners[0]}"
        else:
            note = f"lacks {words.listed(suit & ~shown)}" if suit & ~shown else "goes with the first trick"
        rows.append(Row(members(suit & shown), members(suit & ~shown), note, closed=bool(owners)))
    return Board("Display", "", rows)


def _outcome(game: Game, trick: int, words: Words) -> str:
    def whole(suit: Suit, tricks: int) -> bool:
        return tricks > 0 and not suit.cards & ~_in_display(game, tricks)

    claims = [suit for suit in _SUITS if whole(suit, trick + 1) and not whole(suit, trick)]
    text = "."
    if claims:
        cards = sum(suit.cards.bit_count() for suit in claims)
        text = f" and claimed {joined([suit.name for suit in claims])} ({cards} cards)."
    if trick == game.hand_size - 1 and DECK in game.won.tolist():
        text += " That is a sweep!"
    if card := turned_up_after(game, trick):
        text += f" The Dummy turned up {words.listed(card)}."
    return text


LOOK = Look(
    suits=_SUITS,
    ranks=tuple((str(rank + 1),) for rank in range(max(SUIT_SIZES))),
    rules=_rules,
    board=_board,
    outcome=_outcome,
    pile_label="claimed",
    rule_seat="Dummy",
    rule_seat_cards="line",
)
