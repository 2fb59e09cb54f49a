"""`glt tournament`: every agent against every other."""

from dataclasses import asdict, dataclass
from pathlib import Path

import glt_env

from ..plots.heatmap import plot_tournament
from ..plots.pictures import check_picture
from .common import about, to_json
from .flags import Positional, parse


@dataclass(kw_only=True, frozen=True)
class Options(glt_env.GameOptions):
    """Measure every agent in one seat, with every other agent in the remaining seats, and show the matrix of margins.
    The game options default to those of the first stored policy."""

    agents: Positional[tuple[str, ...]]
    """Two or more of: a built-in agent such as heuristic or ppo, a run folder, a policy file, or py:module:name."""
    games: int = 200
    """The number of games for each pair. Each game is played once from every seat."""
    seed: int = 0
    """Fixes the deals and the agents' random choices."""
    threads: int | None = None
    """By default, one for each core. The number changes no result."""
    json: bool = False
    """Print JSON in place of the table."""
    heatmap: Path | None = None
    """Also draw the matrix in this .png, .svg or .pdf file."""


def main(argv: list[str]) -> None:
    options = parse(Options, argv, "glt tournament")
    if options.heatmap:
        check_picture(options.heatmap)
    game_options = glt_env.game_options(*options.agents, **options.given_game_options())
    env = glt_env.batch_env(1, **game_options)
    by_spec = {spec: glt_env.make_agent(spec, env, options.seed) for spec in options.agents}
    agents = [by_spec[spec] for spec in options.agents]
    played = glt_env.tournament(
        agents, options.games, options.seed, threads=options.threads, progress=True, **game_options
    )
    print(to_json(_report(played, agents)) if options.json else played)
    if options.heatmap:
        plot_tournament(played, options.heatmap)


def _report(played: glt_env.Tournament, agents: list[glt_env.Agent]) -> dict[str, object]:
    names = played.agents
    ratings = zip(agents, played.ratings.tolist(), strict=True)
    return {
        "agents": [about(agent, "agent") | {"rating": rating} for agent, rating in ratings],
        "options": played.options,
        "seed": played.seed,
        "version": glt_env.__version__,
        "margins": played.margins.tolist(),
        "results": [
            {"agent": names[i], "opponent": names[j], **asdict(cell)} for (i, j), cell in played.results.items()
        ],
        "cycles": [[names[index] for index in ring] for ring in played.cycles],
    }
