"""`glt tournament`"""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import tyro

import glt_env

from ..plots.heatmap import plot_tournament
from ..plots.pictures import check_picture
from ..terminal import console, printable
from .common import GameFlags, about, heading, new_table, parse, to_json


@dataclass(kw_only=True)
class Options(GameFlags):
    """Seat every agent alone at a table of every other, and show the matrix of margins."""

    agents: tyro.conf.Positional[tuple[str, ...]]
    """Two or more names, policy files or run folders."""
    games: int = 200
    """Games for each cell, each played once from every seat."""
    seed: int = 0
    """Fixes the deals and the agents' random choices."""
    threads: int | None = None
    """All the cores by default. It changes no result."""
    json: bool = False
    """Print JSON in place of the table."""
    heatmap: Path | None = None
    """Draw the matrix in this .png, .svg or .pdf file."""


def main(argv: list[str]) -> None:
    options = parse(Options, argv, "glt tournament")
    table = options.game_options(*options.agents)
    agents = [glt_env.make_agent(spec, glt_env.batch_env(1, **table), options.seed) for spec in options.agents]
    if options.heatmap:
        check_picture(options.heatmap)
    played = glt_env.tournament(agents, options.games, options.seed, threads=options.threads, **table)
    if options.json:
        print(to_json(_report(played, agents, options.seed)))
    else:
        _show(played, options.games)
    if options.heatmap:
        plot_tournament(played, options.heatmap)


def _report(played: glt_env.Tournament, agents: list[glt_env.Agent], seed: int) -> dict[str, Any]:
    names = played.agents
    ratings = zip(agents, played.ratings.tolist(), strict=True)
    return {
        "agents": [about(agent, "agent") | {"rating": rating} for agent, rating in ratings],
        "options": played.options,
        "seed": seed,
        "version": glt_env.__version__,
        "margins": played.margins.tolist(),
        "results": [
            {"agent": names[i], "opponent": names[j], **asdict(cell)} for (i, j), cell in played.results.items()
        ],
        "cycles": [[names[index] for index in ring] for ring in played.cycles],
    }


def _show(played: glt_env.Tournament, games: int) -> None:
    names = [printable(name) for name in played.agents]
    table = new_table("Agent", *(f"vs {number + 1}" for number in range(len(names))), "Rating")
    for i, (name, rating) in enumerate(zip(names, played.ratings, strict=True)):
        cells = [played.results.get((i, j)) for j in range(len(names))]
        texts = [f"{cell.margin:+.2f} ({cell.margin_ci[1] - cell.margin:.2f})" if cell else "-" for cell in cells]
        table.add_row(f"{i + 1} {name}", *texts, f"{rating:+.2f}")
    print(heading(played.options, games, "Half-widths of 95% intervals"))
    print("A cell is the row's margin, in points a hand, alone at a table of the column.")
    console().print(table)
    for ring in played.cycles:
        print("Cycle, which no rating can show:", " beats ".join(names[index] for index in (*ring, ring[0])))
    if not played.cycles:
        print("No cycle is clear of its intervals.")
