"""A tournament's matrix as a picture."""

import math
import os
import textwrap
from typing import TYPE_CHECKING

import numpy as np

import glt_env
from glt_env.results import tables

from .pictures import check_picture, literal, new_figure, save_picture

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LONGEST_NAME = 28
LETTERS_AN_INCH = 11


def plot_tournament(tournament: "glt_env.Tournament", out: str | os.PathLike[str] | None = None) -> "Figure":
    """Draw a tournament's margins as a heat map, and return the figure.

    Args:
        out: a .png, .svg or .pdf file to write the figure to.
    """
    path = None if out is None else check_picture(out)
    names = [literal(_shortened(name)) for name in tournament.agents]
    size, largest = len(names), max(abs(tournament.margins).max(), 1e-9)
    figure = new_figure(3.5 + 0.8 * size, 2.2 + 0.7 * size)
    axes = figure.subplots()
    cells = np.ma.masked_array(tournament.margins, np.eye(size, dtype=bool))
    image = axes.imshow(cells, cmap="RdBu", vmin=-largest, vmax=largest, aspect="auto")
    for (row, column), cell in tournament.results.items():
        half_width = cell.margin_ci[1] - cell.margin
        text = tables.figure(cell.margin, 2, "+").replace("-", "\N{MINUS SIGN}")
        text += f"\n\N{PLUS-MINUS SIGN}{tables.figure(half_width, 2)}" if math.isfinite(half_width) else ""
        colour = "white" if abs(cell.margin) > 0.6 * largest else "black"
        axes.text(column, row, text, ha="center", va="center", color=colour, fontsize=9)
    axes.set_xticks(range(size), names, rotation=30, ha="right")
    axes.set_yticks(range(size), names)
    axes.set(xlabel="Opponent, in all the opposing seats", ylabel="Agent")
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    title = textwrap.fill(tournament.conditions, int(LETTERS_AN_INCH * figure.get_figwidth()))
    figure.suptitle(literal(title), fontsize=10)
    figure.colorbar(image, label="Margin (points/hand), with 95% interval")
    if path is not None:
        save_picture(figure, path)
    return figure


def _shortened(name: str) -> str:
    """Paths differ at their ends, so the end is kept."""
    return name if len(name) <= LONGEST_NAME else "..." + name[3 - LONGEST_NAME :]
