"""Making a figure, writing it to a file, and putting users' names in one."""

import io
import os
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import glt_env

from ..outputs import check_replaceable
from ..terminal import printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DOTS_AN_INCH = 160
_SIGNATURES = {".png": rb"\x89PNG", ".svg": rb"(?s).*<svg", ".pdf": rb"%PDF"}


def new_figure(width: float, height: float) -> "Figure":
    """A figure that a notebook shows. IPython shows a plain one only after pyplot has been used."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(width, height), layout="constrained")
    vars(figure)["_repr_png_"] = partial(_png, figure)
    return figure


def _png(figure: "Figure") -> bytes:
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    return picture.getvalue()


def check_picture(out: str | os.PathLike[str]) -> Path:
    """The path of a picture that can be written without destroying any other kind of file."""
    path = Path(out).expanduser()
    suffix = path.suffix.lower()
    if suffix not in _SIGNATURES:
        raise ValueError(f"a picture's name must end in .png, .svg or .pdf, and {path} does not")
    check_replaceable(path, f"a {suffix} picture", _SIGNATURES[suffix])
    return path


def save_picture(figure: "Figure", path: Path) -> None:
    import matplotlib

    # Publishers reject the Type 3 fonts that Matplotlib puts in a PDF by default.
    with matplotlib.rc_context({"pdf.fonttype": 42}), glt_env.atomic_write(path) as file:
        figure.savefig(file, format=path.suffix.lower().removeprefix("."), dpi=DOTS_AN_INCH)


def literal(text: str) -> str:
    """The text in a form that Matplotlib draws as it is, not as a formula."""
    return printable(text).replace("$", r"\$")
