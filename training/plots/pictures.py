"""Writing a figure to a file."""

from pathlib import Path
from typing import TYPE_CHECKING

import glt_env

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMATS = ("png", "svg", "pdf")


def picture_format(path: Path) -> str:
    kind = Path(path).suffix.lower().removeprefix(".")
    if kind not in FORMATS:
        raise ValueError(f"the picture's name must end in one of .{', .'.join(FORMATS)}, not {path}")
    return kind


def save_picture(figure: "Figure", path: Path) -> None:
    with glt_env.atomic_write(path) as file:
        figure.savefig(file, format=picture_format(path), dpi=160)
