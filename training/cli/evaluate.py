"""`glt evaluate`, which is also `python -m training.evaluate`."""

from dataclasses import asdict, dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import tyro

import glt_env

from ..terminal import console, printable
from .common import GameFlags, about, heading, interval, new_table, parse, to_json


@dataclass(kw_only=True)
class Options(GameFlags):
    """Seat an agent at a table of each opponent in turn, and play every game once from each seat."""

    agent: tyro.conf.Positional[str]
    """random, heuristic, pimc, ismcts, ppo, expert, py:module:name, a policy file or a run folder."""
    against: tuple[str, ...] = ("random", "heuristic")
    """The opponents."""
    games: int = 1000
    """Games against each opponent."""
    seed: int = 0
    """Fixes the deals and the agents' random choices."""
    threads: int | None = None
    """All the cores by default. It changes no result."""
    json: bool = False
    """Print JSON in place of the table."""
    record: Path | None = None
    """Write every game to this JSON Lines file."""


def main(argv: list[str]) -> None:
    options = parse(Options, argv, "glt evaluate")
    results = report(options)
    if options.json:
        print(to_json(results))
    else:
        show(results)


def report(options: Options) -> dict[str, Any]:
    if not options.against:
        raise ValueError("--against needs at least one agent")
    table = options.game_options(options.agent, *options.against)
    env = glt_env.batch_env(1, **table)
    agent, *opponents = (glt_env.make_agent(spec, env, options.seed) for spec in (options.agent, *options.against))
    settings = {"games": options.games, "seed": options.seed, "threads": options.threads, **table}
    if options.record is None:
        summaries = [glt_env.evaluate(agent, opponent, **settings) for opponent in opponents]
    else:
        summaries = []

        def records(opponent: glt_env.Agent) -> Any:
            played = glt_env.match([agent] + [opponent] * (env.num_players - 1), **settings)
            summaries.append(played.summaries[0])
            return played.records()

        # The matches are played as the file is written, so a path that cannot be written fails first.
        glt_env.save_records(options.record, chain.from_iterable(map(records, opponents)))
    results = [
        about(opponent, "opponent") | asdict(summary) for opponent, summary in zip(opponents, summaries, strict=True)
    ]
    return about(agent, "agent") | {
        "options": table,
        "seed": options.seed,
        "version": glt_env.__version__,
        "results": results,
    }


def show(report: dict[str, Any]) -> None:
    results = report["results"]
    sweeps = results[0]["sweep_rate"] is not None
    table = new_table("Opponent", "Margin a hand", "Wins, %", *["Sweeps, %"] * sweeps)
    for result in results:
        cells = [interval(result["margin"], result["margin_ci"], "+.2f")]
        for rate in ("win_rate", "sweep_rate")[: 1 + sweeps]:
            cells.append(interval(100 * result[rate], [100 * end for end in result[f"{rate}_ci"]], ".1f"))
        table.add_row(_described(result, "opponent"), *cells)
    print(f"{_described(report, 'agent')}\n{heading(report['options'], results[0]['games'])}")
    console().print(table)


def _described(entry: dict[str, Any], role: str) -> str:
    style = {None: "", True: " (sampled cards)", False: " (likeliest card, not sampled)"}[entry[f"{role}_sampled"]]
    return printable(entry[role]) + style
