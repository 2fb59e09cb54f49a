"""A scene for a terminal: ASCII within 80 columns, with colour as an extra."""

import os
import textwrap
from collections.abc import Sequence

from rich.console import Console
from rich.text import Text

from ..engine.appearance import Board
from ..games.table import Table
from .names import faces
from .scene import Scene, auction_grid
from .seats import Seat
from .words import WIDTH, labels, seat_notes, side_notes


def show(table: Table, scene: Scene) -> None:
    """Print the scene, in colour where the terminal takes it."""
    console = Console(width=WIDTH)
    console.print(_Screen(table, scene).text() + "\n")


def ansi(table: Table, scene: Scene) -> str:
    console = Console(width=WIDTH, color_system=None if os.environ.get("NO_COLOR") else "256", force_jupyter=False)
    with console.capture() as capture:
        console.print(_Screen(table, scene).text(), end="")
    return capture.get()


class _Screen:
    def __init__(self, table: Table, scene: Scene) -> None:
        self.table, self.scene, self.appearance, self.faces = table, scene, table.description.appearance, faces(table)
        self.name_width = max(Text(seat.name).cell_len for seat in scene.seats) + 3
        self.trick_width = max(len(face.name) for face in self.faces) + len(" led  ")

    def text(self) -> Text:
        scene = self.scene
        heading = Text.assemble((self.table.description.title, "bold"), f" | {scene.progress}")
        if scene.trump is not None:
            heading += Text(" | Trump: ") + self._in_suit(self.appearance.suits[scene.trump].name, scene.trump)
        heading += Text(" | Turned up: " * bool(scene.turned_up)) + self._cards(scene.turned_up)
        lines = [heading, *([Text(f"Contract: {scene.contract.name}")] if scene.contract.name else [])]
        lines += [Text("-" * WIDTH, "dim"), *(self._board(scene.board) if scene.board else [])]
        lines += self._auction() if scene.contract.calls and not scene.tricks else []
        trick = "Last" if scene.trick and scene.trick.outcome else "Trick"
        lines += [Text(f"{'':{self.name_width}}Total  {trick:{self.trick_width}}Cards", "bold")]
        for seat in scene.seats:
            lines += self._seat(seat)
        lines += [Text(note, "dim") for note in side_notes(scene)]
        lines += [Text("-" * WIDTH, "dim"), *([Text(scene.news)] if scene.news else []), Text(scene.status, "bold")]
        for line in lines:
            line.rstrip()
        return Text("\n").join(lines)

    def _auction(self) -> list[Text]:
        said, (seats, rounds) = labels(self.table), auction_grid(self.scene)
        rows = [
            [seat.name for seat in seats],
            *(["" if call is None else said[call] for call in row] for row in rounds),
        ]
        width = min(max(Text(cell).cell_len for row in rows for cell in row) + 2, (WIDTH - 2) // len(seats))
        lines = [Text.assemble("  ", *(_padded(Text(cell), width) for cell in row)) for row in rows]
        lines[0].stylize("bold")
        return [*lines, Text()]

    def _board(self, board: Board) -> list[Text]:
        lines = [Text.assemble((board.title, "bold"), f" ({board.note})" if board.note else "")]
        rows = [Text() if row.closed else self._cards(row.cards) for row in board.rows]
        width = max(row.cell_len for row in rows) + 2
        for suit, row, cards in zip(self.appearance.suits, board.rows, rows, strict=True):
            lines.append(Text.assemble(f"  {suit.name:9}", _padded(cards, width), (row.note, "dim")))
        return [*lines, Text()]

    def _seat(self, seat: Seat) -> list[Text]:
        trick, on_turn = self.scene.trick, seat.index == self.scene.turn
        played = Text()
        if trick:
            played = self._cards([card for player, card in trick.plays if player == seat.index])
            played += " led" if trick.plays[0][0] == seat.index else ""
        cards = self._cards(seat.cards)
        cards += Text(" " * bool(seat.cards and seat.hidden) + " ".join(["##"] * seat.hidden), "dim")
        name = Text.assemble(("> " + seat.name, "bold") if on_turn else "  " + seat.name)
        cards += Text(f" ({seat.role})" if seat.role else "", "dim")
        start = Text.assemble(_padded(name, self.name_width), f"{seat.total:>5}  ", _padded(played, self.trick_width))
        fits = start.cell_len + cards.cell_len <= WIDTH
        lines = [start + cards] if fits else [start, Text("    ") + cards]
        for note in textwrap.wrap("; ".join(seat_notes(self.table, seat)), WIDTH - 4):
            lines.append(Text(" " * min(start.cell_len if fits else 4, WIDTH - len(note)) + note, "dim"))
        return lines

    def _cards(self, cards: Sequence[int]) -> Text:
        return Text(" ").join(self._in_suit(self.faces[card].name, self.faces[card].suit) for card in cards)

    def _in_suit(self, text: str, suit: int) -> Text:
        """White on the suit's colour, which reads on a dark terminal and on a light one."""
        return Text.assemble((text, f"bold bright_white on {self.appearance.suits[suit].colour}"))


def _padded(text: Text, width: int) -> Text:
    return text + " " * (width - text.cell_len)
