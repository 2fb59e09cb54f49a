"""Smooth shapes and text with Pillow, which does not antialias shapes by itself."""

import importlib.util
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

OVERSAMPLING = 2

Box = tuple[float, float, float, float]  # left, top, width, height


class Canvas:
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
def _font(size: int, bold: bool) -> ImageFont.FreeTypeFont:
    """DejaVu has every suit's shape. Matplotlib brings it or, if a Linux distribution built that, the system has it."""
    name = "DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf"
    spec = importlib.util.find_spec("matplotlib")
    bundled = Path(spec.origin if spec and spec.origin else "").parent / "mpl-data" / "fonts" / "ttf" / name
    return ImageFont.truetype(str(bundled) if bundled.exists() else name, size * OVERSAMPLING)
