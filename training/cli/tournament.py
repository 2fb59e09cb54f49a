"""`glt tournament`: every agent against every other."""

from dataclasses import dataclass
from pathlib import Path

import glt_env

from ..plots.heatmap import plot_tournament
from ..plots.pictures import check_picture
from .common import MeasuringOptions, keywords, to_json
from .flags import Positional, parse


@dataclass(kw_only=True, frozen=True)
class Options(MeasuringOptions, glt_env.GameOptions):
    """Measure every agent in one seat or team, with every other agent in the remaining seats, and show the matrix of
    margins. The game options default to those of the first stored policy."""

    agents: Positional[tuple[str, ...]]
    """Two or more of: a built-in agent such as heuristic or ppo, a run folder, a policy file, or py:module:name."""
    games: int = 200
    """The number of games for each pair. Each game is played once from every seat."""
    heatmap: Path | None = None
    """Also draw the matrix in this .png, .svg or .pdf file."""


def main(argv: list[str]) -> None:
    options = parse(Options, argv, "glt tournament")
    if options.heatmap:
        check_picture(options.heatmap)
    played = glt_env.tournament(progress=True, **keywords(options, but=["heatmap"]))
    print(to_json(played.to_dict()) if options.json else played)
    if options.heatmap:
        plot_tournament(played, options.heatmap)
