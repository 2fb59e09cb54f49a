"""What a table of Good Little Tricks shows, and its rules in words."""

from functools import partial

from ...engine.appearance import Appearance, Board, BoardRow, Suit, Words, counted, joined, turned_up_after
from ...engine.cards import Cards, members, whole_suits
from ...engine.row import Row
from .rules import has_dummy, has_sweeps, may_lead_trump

# Each suit's name, shape and colour, by its size.
STYLES = {
    2: ("Orange", "●", "#cc6a00"),
    3: ("Mauve", "◆", "#8551bd"),
    4: ("Green", "▲", "#23863f"),
    5: ("Pink", "✿", "#d9489a"),
    6: ("Blue", "■", "#1f66cc"),
    7: ("Red", "★", "#c8202b"),
}
_NUMBERS = {2: "two", 3: "three", 4: "four", 5: "five", 6: "six"}


def appearance_of(sizes: tuple[int, ...]) -> Appearance:
    """The look of a deck that has the suits of these sizes."""
    suits = tuple(Suit(*STYLES[size], cards) for size, cards in zip(sizes, whole_suits(sizes), strict=True))
    return Appearance(
        suits=suits,
        ranks=tuple((str(rank + 1),) for rank in range(max(sizes))),
        rules=partial(_rules, suits),
        board=partial(_board, suits),
        outcome=partial(_outcome, suits),
        pile_label="claimed",
        rule_seat="Dummy",
        rule_seat_cards="line",
        trump_in=partial(_trump_in, suits),
        remark=_remark,
    )


def _rules(suits: tuple[Suit, ...], game: Row) -> list[str]:
    sizes = ", ".join(f"{suit.name} {suit.name[0]}1-{suit.name[0]}{suit.cards.bit_count()}" for suit in suits)
    deal = f"Each player gets {counted(game.hand_size, 'card')}."
    if not has_dummy(game) and game.opening == 1:
        deal += " The one left over starts face up in the Display, and counts as played."
    elif not has_dummy(game) and game.opening:
        deal += f" The {game.opening} left over start face up in the Display, and count as played."
    if may_lead_trump(game):
        lead = "You may lead any card, even a trump."
    else:
        lead = "You may lead a trump only if you hold nothing but trumps."
    if has_sweeps(game):
        sweep = (
            f"But claiming every suit is a sweep, which scores 0 for the sweeper and {game.cards} for everyone else."
        )
    else:
        sweep = f"There are no sweeps: a player who claims every suit scores all {game.cards} points."
    rules = [
        f"The deck has {game.cards} cards in {_NUMBERS[len(suits)]} suits: {sizes}."
        " Within a suit, the higher number wins.",
        f"{deal} The seat on the dealer's left leads first, and play goes clockwise.",
        "The trump suit is settled anew for each trick: of the suits with a card yet to be played, it is the smallest.",
        lead,
        "You must follow the led suit if you can. If you cannot, play any card.",
        "The best trump in a trick takes it. Without a trump, the best card of the led suit does. Whoever takes a"
        " trick leads the next.",
        "Nobody keeps a trick: its cards join the Display. If any suit now lies whole in the Display, the player who"
        " took the trick claims all of that suit.",
        f"Claims are bad: each claimed card is one point. {sweep}",
    ]
    if has_dummy(game):
        rules.append(_dummy_rule(game))
    return rules


def _dummy_rule(game: Row) -> str:
    if game.opening < game.hand_size:
        line = f"It has {game.opening} cards face up, its line, and turns up another from its stack after each trick."
    else:
        line = f"Its {game.opening} cards lie face up, and are called its line."
    takes_part = "takes tricks, claims and sweeps" if has_sweeps(game) else "takes tricks and claims suits"
    return (
        f"The Dummy is a third seat, on the dealer's left. {line} The line is sorted from the smallest suit to the"
        " largest, and then by number. The Dummy leads the line's last card, trump or not. It follows with the line's"
        f" best card of the led suit or, lacking one, the line's first card. It {takes_part} as a player does, but"
        " cannot win the game."
    )


def _in_display(game: Row, tricks: int) -> Cards:
    """Every card that had reached the Display after that many tricks, claimed since or not."""
    return sum(game.tricks[:tricks].tolist()) | (0 if has_dummy(game) else int(game.face_up))


def _trump_in(suits: tuple[Suit, ...], game: Row, trick: int) -> Cards:
    return next(suit.cards for suit in suits if suit.cards & ~_in_display(game, trick))


def _remark(game: Row, seat: int) -> str:
    return "a sweep" if has_sweeps(game) and int(game.won[seat]).bit_count() == game.cards else ""


def _board(suits: tuple[Suit, ...], game: Row, words: Words) -> Board:
    shown, rows = _in_display(game, game.tricks_done), []
    for suit in (each.cards for each in suits):
        owners = [name for name, won in zip(words.seats, game.won.tolist(), strict=False) if won & suit]
        if owners:
            note = f"claimed by {owners[0]}"
        else:
            note = f"lacks {words.listed(suit & ~shown)}" if suit & ~shown else "goes with the first trick"
        rows.append(BoardRow(members(suit & shown), members(suit & ~shown), note, closed=bool(owners)))
    return Board("Display", "", rows)


def _outcome(suits: tuple[Suit, ...], game: Row, trick: int, words: Words) -> str:
    def whole(suit: Suit, tricks: int) -> bool:
        return tricks > 0 and not suit.cards & ~_in_display(game, tricks)

    claims = [suit for suit in suits if whole(suit, trick + 1) and not whole(suit, trick)]
    text = "."
    if claims:
        cards = sum(suit.cards.bit_count() for suit in claims)
        text = f" and claimed {joined([suit.name for suit in claims])} ({cards} cards)."
    if has_sweeps(game) and trick == game.hand_size - 1 and sum(suit.cards for suit in suits) in game.won.tolist():
        text += " That is a sweep!"
    if card := turned_up_after(game, trick):
        text += f" The Dummy turned up {words.listed(card)}."
    return text
