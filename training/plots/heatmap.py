"""A tournament's matrix as a picture."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import glt_env

from ..terminal import printable
from .pictures import save_picture

LONGEST_NAME = 28


def draw_heatmap(played: glt_env.Tournament, path: Path) -> None:
    names = [
        printable(name if len(name) <= LONGEST_NAME else "..." + name[3 - LONGEST_NAME :]) for name in played.agents
    ]
    size, reach = len(names), max(abs(played.margins).max(), 1e-9)
    figure = Figure(figsize=(3 + 0.8 * size, 2 + 0.7 * size), layout="constrained")
    axes = figure.subplots()
    cells = np.ma.masked_array(played.margins, np.eye(size, dtype=bool))
    image = axes.imshow(cells, cmap="RdBu", vmin=-reach, vmax=reach, aspect="auto")
    for (row, column), cell in played.results.items():
        text = f"{cell.margin:+.2f}\n\N{PLUS-MINUS SIGN}{cell.margin_ci[1] - cell.margin:.2f}"
        colour = "white" if abs(cell.margin) > 0.6 * reach else "black"
        axes.text(column, row, text, ha="center", va="center", color=colour, fontsize=9)
    axes.set_xticks(range(size), names, rotation=30, ha="right", parse_math=False)
    axes.set_yticks(range(size), names, parse_math=False)
    axes.set(xlabel="At a table of", ylabel="One seat")
    axes.set_title(
        f"{played.options['game']}, {played.options['num_players']} players, with 95% intervals", fontsize=10
    )
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    figure.colorbar(image, label="Margin (points a hand)")
    save_picture(figure, path)
