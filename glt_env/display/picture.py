"""A scene as a picture: the seats and the trick on the left, and any board on the right."""

import io
import textwrap
from functools import cache

import numpy as np
from matplotlib.font_manager import findfont, get_font
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from ..engine.appearance import Board, BoardRow
from ..games.table import Table
from .names import faces
from .scene import Scene, auction_grid
from .seats import Seat
from .words import labels

WIDTH, HEIGHT = 1024, 576  # multiples of 16, which video codecs want
MARGIN, TOP, BOTTOM = 20, 96, 508
BOARD_LEFT, AUCTION_LEFT, PASS_WIDTH = 712, 792, 124
TRICK_WIDTH, NARROWEST_CARD, CARD_SHAPE = 88, 33, 0.7

FELT, PANEL, ON_TURN, LINE = "#0f2e29", "#17403a", "#20554c", "#4a7a70"
INK, FAINT, GOLD = "#f5f2e8", "#a3c2b9", "#f4c453"
PAPER, DULL_PAPER, EDGE, BACK, BACK_TRIM = "#fdfbf4", "#aebdb5", "#5c6f69", "#27466e", "#7f9cc4"
OVERSAMPLING = 2

Box = tuple[float, float, float, float]  # left, top, width, height


def picture(table: Table, scene: Scene) -> NDArray[np.uint8]:
    """[HEIGHT, WIDTH, 3]"""
    return _Painter(table, scene).paint()


def png(table: Table, scene: Scene) -> bytes:
    file = io.BytesIO()
    Image.fromarray(picture(table, scene)).save(file, "PNG")
    return file.getvalue()


class _Painter:
    def __init__(self, table: Table, scene: Scene) -> None:
        self.table, self.scene, self.appearance, self.faces = table, scene, table.description.appearance, faces(table)
        self.canvas = Canvas(WIDTH, HEIGHT, FELT)
        self.shapes = [suit.shape if _can_draw(suit.shape) else suit.name[0] for suit in self.appearance.suits]
        right = AUCTION_LEFT - 8 if table.setup.most_in_a_row else WIDTH - MARGIN
        self.hand_left, self.trick_left = (178, 612) if scene.board else (230, right - TRICK_WIDTH)

    def paint(self) -> NDArray[np.uint8]:
        canvas, scene, room = self.canvas, self.scene, WIDTH - 2 * MARGIN
        self._heading()
        step = (BOTTOM - TOP + 8) / len(scene.seats)
        for place, seat in enumerate(scene.seats):
            self._seat(seat, TOP + place * step, step - 8)
        if scene.board:
            self._board(scene.board)
        if self.table.setup.most_in_a_row:
            self._auction()
        canvas.text(MARGIN, 530, scene.status, fitting_size(scene.status, 17, room, True), GOLD, bold=True)
        canvas.text(MARGIN, 555, scene.news, fitting_size(scene.news, 15, room), INK)
        return canvas.pixels()

    def _heading(self) -> None:
        canvas, scene = self.canvas, self.scene
        left = MARGIN + 20 + canvas.text(MARGIN, 34, self.table.description.title, 26, INK, bold=True)
        canvas.text(left, 37, scene.progress, 17, FAINT)
        canvas.text(MARGIN, 62, scene.contract.name and f"Contract: {scene.contract.name}", 15, GOLD, bold=True)
        shown = [f"{self.faces[card].rank}{self.shapes[self.faces[card].suit]} turned up" for card in scene.turned_up]
        index = self.faces[scene.turned_up[0]].suit if shown and scene.trump is None else scene.trump
        if index is not None:
            suit, is_trump = self.appearance.suits[index], scene.trump is not None
            label = ", ".join([f"{self.shapes[index]} {suit.name}"] * is_trump + shown)
            width = text_width(label, 17, bold=True) + 28
            canvas.box((WIDTH - MARGIN - width, 19, width, 32), 16, PAPER)
            canvas.text(WIDTH - MARGIN - width / 2, 35, label, 17, suit.colour, bold=True, align="m")
            canvas.text(WIDTH - MARGIN - width - 10, 35, "Trump" * is_trump, 17, FAINT, align="r")
        canvas.text(self.hand_left, TOP - 14, "CARDS", 12, FAINT, bold=True)
        if not scene.board:  # which would name the suits
            key = "    ".join(map("{} {}".format, self.shapes, self.table.description.suit_names))
            size = fitting_size(key, 12, self.trick_left - self.hand_left - 80)
            canvas.text(self.trick_left - 20, TOP - 14, key, size, FAINT, align="r")
        trick = "LAST TRICK" if scene.trick and scene.trick.outcome else "TRICK"
        canvas.text(self.trick_left + TRICK_WIDTH / 2, TOP - 14, trick, 12, FAINT, bold=True, align="m")

    def _auction(self) -> None:
        """As many of the last rounds as there is room for."""
        canvas, width, line = self.canvas, WIDTH - MARGIN - AUCTION_LEFT, 24
        canvas.text(AUCTION_LEFT + 14, TOP - 14, "AUCTION", 12, FAINT, bold=True)
        canvas.box((AUCTION_LEFT, TOP, width, BOTTOM - TOP), 12, PANEL)
        if not self.scene.contract.calls:
            return
        said, (seats, rounds) = labels(self.table), auction_grid(self.scene)
        rows = [["" if call is None else said[call] for call in row] for row in rounds[2 - (BOTTOM - TOP) // line :]]
        step = (width - 8) / len(seats)
        for down, row in enumerate([[seat.name for seat in seats], *rows]):
            for across, text in enumerate(row):
                x, y = AUCTION_LEFT + 4 + (across + 0.5) * step, TOP + (down + 0.8) * line
                canvas.text(x, y, text, fitting_size(text, 14, step - 5), INK if down else FAINT, align="m")

    def _board(self, board: Board) -> None:
        canvas = self.canvas
        left = BOARD_LEFT + 14 + canvas.text(BOARD_LEFT + 14, TOP - 14, board.title.upper(), 12, FAINT, bold=True)
        size = fitting_size(board.note, 12, WIDTH - MARGIN - left - 10)
        canvas.text(WIDTH - MARGIN, TOP - 14, board.note, size, FAINT, align="r")
        canvas.box((BOARD_LEFT, TOP, WIDTH - MARGIN - BOARD_LEFT, BOTTOM - TOP), 12, PANEL)
        step = (BOTTOM - TOP - 12) / len(board.rows)
        for suit, row in enumerate(board.rows):
            self._row(suit, row, TOP + 6 + suit * step, step)

    def _seat(self, seat: Seat, top: float, height: float) -> None:
        canvas, on_turn, middle = self.canvas, seat.index == self.scene.turn, top + height / 2
        panel = (MARGIN, top, self.trick_left - 6 - MARGIN, height)
        canvas.box(panel, 12, ON_TURN if on_turn else PANEL, GOLD if on_turn else None, 2)
        left, room = MARGIN + 14, self.hand_left - MARGIN - 22
        remark = seat.remark or next(side.remark for side in self.scene.sides if seat.index in side.seats)
        notes = textwrap.wrap(remark, max(int(room / 6), len(remark) // 2 + 6))
        line = min(21, (height - 14) / (3 + 0.7 * len(notes)))
        y = middle - line * (1 + 0.35 * len(notes))
        canvas.text(left, y, seat.name, fitting_size(seat.name, 18, room, True), GOLD if on_turn else INK, True)
        facts = " · ".join(filter(None, [f"total {seat.total}", seat.role]))
        canvas.text(left, y + line, facts, fitting_size(facts, 13, room), FAINT)
        tally = canvas.text(left, y + 2 * line, seat.tally, 14, INK, bold=True) + 8 * bool(seat.tally)
        for place, note in enumerate(notes):
            canvas.text(left, y + (2.9 + 0.7 * place) * line, note, fitting_size(note, 11, room), GOLD)
        counts = [
            (suit, f"{{}}{':' * self.shapes[suit].isalpha()}{number}")
            for suit, number in enumerate(seat.pile)
            if number
        ]
        self._chips(counts + self._as_chips(seat.prizes), left + tally, y + 2 * line - 10, room - tally)
        right = self.trick_left - 18 - PASS_WIDTH * bool(self.table.setup.pass_cards or seat.moved)
        for (verb, moved), row in zip(seat.moved.items(), (middle - 35, middle), strict=False):
            canvas.text(right + 12, row + 7, verb, 11, FAINT)
            self._chips(self._as_chips(moved), right + 12, row + 15, PASS_WIDTH - 10)

        tall = min(height - 20, 84)
        is_choosing = seat.index == self.scene.mover and bool(self.scene.legal) and self.scene.phase != "bid"
        cards: list[int | None] = [*seat.cards, *[None] * seat.hidden]
        step = min(tall * CARD_SHAPE + 4, (right - self.hand_left - tall * CARD_SHAPE) / max(len(cards) - 1, 1))
        for place, card in enumerate(cards):
            dull = is_choosing and card not in self.scene.legal
            self._card(card, (self.hand_left + place * step, middle - tall / 2, tall * CARD_SHAPE, tall), dull, step)
        canvas.box((self.trick_left, top, TRICK_WIDTH, height), 12, PANEL)
        self._played(
            seat, (self.trick_left + (TRICK_WIDTH - tall * CARD_SHAPE) / 2, middle - tall / 2, tall * CARD_SHAPE, tall)
        )

    def _as_chips(self, cards: list[int]) -> list[tuple[int, str]]:
        return [(self.faces[card].suit, self.faces[card].rank + "{}") for card in cards]

    def _chips(self, chips: list[tuple[int, str]], left: float, top: float, room: float) -> None:
        """Each chip is a suit and a label, in which {} stands for the suit's shape."""
        for place, (index, label) in enumerate(chips):
            suit, step = self.appearance.suits[index], min(36, room / len(chips))
            label = label.replace("{}", self.shapes[index])
            self.canvas.box((left + place * step, top, max(step - 2, 1), 19), 5, PAPER)
            size = fitting_size(label, 13, step - 5, True)
            self.canvas.text(left + (place + 0.5) * step - 1, top + 10, label, size, suit.colour, bold=True, align="m")

    def _played(self, seat: Seat, box: Box) -> None:
        trick, (left, top, width, height) = self.scene.trick, box
        card = dict(trick.plays).get(seat.index) if trick else None
        if trick is None or card is None:
            self.canvas.box(box, 6, None, LINE)
            return
        if seat.index == trick.best_seat:
            self.canvas.box((left - 4, top - 4, width + 8, height + 8), 9, GOLD)
        self._card(card, box, dull=bool(trick.outcome) and seat.index != trick.best_seat)
        if seat.index == trick.plays[0][0]:
            self.canvas.box((left + width - 20, top - 6, 30, 15), 7, FELT, FAINT)
            self.canvas.text(left + width - 5, top + 2, "led", 10, INK, bold=True, align="m")

    def _row(self, index: int, row: BoardRow, top: float, height: float) -> None:
        canvas, suit, left, right = self.canvas, self.appearance.suits[index], BOARD_LEFT + 14, WIDTH - MARGIN - 14
        tall = min(height - 27, 58)
        side_by_side = (right - left + 4) / len(self.appearance.ranks) - 4  # the width at which a whole suit fits
        if side_by_side >= NARROWEST_CARD:
            tall = min(tall, side_by_side / CARD_SHAPE)
        top += (height - tall - 21) / 2
        start = left + canvas.text(left, top + 8, f"{suit.shape} {suit.name}", 13, FAINT if row.closed else INK, True)
        size = fitting_size(row.note, 12, right - start - 10)
        canvas.text(right, top + 8, row.note, size, GOLD if row.closed else FAINT, align="r")
        places, wide = sorted(row.cards + row.gaps), max(tall * CARD_SHAPE, NARROWEST_CARD)
        step = min(wide + 4, (right - left - wide) / max(len(places) - 1, 1))
        for place, card in enumerate(places):
            x, y = left + place * step, top + 20
            if card in row.gaps or row.closed:
                canvas.box((x, y, wide, tall), 5, LINE if row.closed else None, LINE)
                canvas.text(
                    x + wide / 2, y + tall / 2, self.faces[card].rank, 14, FELT if row.closed else FAINT, True, "m"
                )
            else:
                self._card(card, (x, y, wide, tall))

    def _card(self, card: int | None, box: Box, dull: bool = False, showing: float = WIDTH) -> None:
        """None is a card face down. Where cards overlap, only `showing` pixels at the left edge stay in sight."""
        canvas, (left, top, width, height) = self.canvas, box
        if card is None:
            canvas.box(box, 6, BACK, BACK_TRIM)
            canvas.box((left + 5, top + 5, width - 10, height - 10), 3, None, BACK_TRIM)
            return
        face = self.faces[card]
        suit = self.appearance.suits[face.suit]
        canvas.box(box, 6, DULL_PAPER if dull else PAPER, EDGE)
        small = height < 50
        x, size = left + (width / 2 if small else 15), 16 if small else 21
        canvas.text(x, top + size * 0.75, face.rank, fitting_size(face.rank, size, 24, True), suit.colour, True, "m")
        canvas.text(x, top + size * 1.75, self.shapes[face.suit], size - 2, suit.colour, align="m")
        if height > 70 and showing >= width:
            canvas.text(left + width - 15, top + height - 17, self.shapes[face.suit], 26, suit.colour, align="m")


class Canvas:
    """Smooth shapes and text: Pillow does not antialias shapes, so they are drawn large and then shrunk."""

    def __init__(self, width: int, height: int, colour: str) -> None:
        self._image = Image.new("RGB", (width * OVERSAMPLING, height * OVERSAMPLING), colour)
        self._draw = ImageDraw.Draw(self._image)

    def box(self, box: Box, radius: int, fill: str | None, outline: str | None = None, line: int = 1) -> None:
        left, top, width, height = (round(side * OVERSAMPLING) for side in box)
        corners = (left, top, left + width - 1, top + height - 1)
        self._draw.rounded_rectangle(corners, radius * OVERSAMPLING, fill, outline, line * OVERSAMPLING)

    def text(
        self, x: float, y: float, text: str, size: int, colour: str, bold: bool = False, align: str = "l"
    ) -> float:
        """Write a line centred on `y`, with `x` at its left (l), middle (m) or right (r), and return its width."""
        self._draw.text((x * OVERSAMPLING, y * OVERSAMPLING), text, colour, _font(size, bold), anchor=align + "m")
        return text_width(text, size, bold)

    def pixels(self) -> NDArray[np.uint8]:
        return np.array(self._image.reduce(OVERSAMPLING))


def text_width(text: str, size: int, bold: bool = False) -> float:
    return _font(size, bold).getlength(text) / OVERSAMPLING


def fitting_size(text: str, size: int, room: float, bold: bool = False) -> int:
    """The largest font size, up to `size`, at which the text is no wider than `room`."""
    return max(1, min(size, int(size * room / max(text_width(text, size, bold), 1))))


@cache
def _can_draw(symbol: str) -> bool:
    return all(get_font(findfont("DejaVu Sans:normal")).get_char_index(ord(letter)) for letter in symbol)


@cache
def _font(size: int, bold: bool) -> ImageFont.FreeTypeFont:
    """DejaVu has the usual suits and many other symbols, and comes with Matplotlib."""
    return ImageFont.truetype(str(findfont("DejaVu Sans:bold" if bold else "DejaVu Sans:normal")), size * OVERSAMPLING)
