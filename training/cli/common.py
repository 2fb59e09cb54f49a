"""What the commands share: named groups of runs, tables and JSON."""

import json
import math
import os
from collections.abc import Mapping, Sequence
from typing import Any

from rich import box
from rich.table import Table

import glt_env


def new_table(first: str, *others: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    table.add_column(first, overflow="fold")
    for title in others:
        table.add_column(title, justify="right", overflow="fold")
    return table


def interval(value: float, ends: Sequence[float], style: str) -> str:
    return f"{value:{style}} ({ends[0]:{style}}, {ends[1]:{style}})"


def game_line(options: Mapping[str, Any]) -> str:
    """The game, the number of players, and the options that differ from their defaults."""
    defaults = glt_env.game_options(game=options["game"], num_players=options["num_players"])
    shown = {
        name: value for name, value in options.items() if name in ("game", "num_players") or value != defaults[name]
    }
    return ", ".join(f"{name}={value}" for name, value in shown.items())


def to_json(report: object) -> str:
    """Strict JSON: an unbounded interval has null ends."""

    def finite(value: object) -> object:
        if isinstance(value, dict):
            return {key: finite(entry) for key, entry in value.items()}
        if isinstance(value, list | tuple):
            return [finite(entry) for entry in value]
        return None if isinstance(value, float) and not math.isfinite(value) else value

    return json.dumps(finite(report), indent=2)


def named_groups(uses: Sequence[Sequence[str]]) -> dict[str, list[str]]:
    """The groups that `--group NAME RUN ...` gives. Runs under a repeated name add up."""
    groups: dict[str, list[str]] = {}
    for words in uses:
        if len(words) < 2:
            raise ValueError("--group takes a name and then its runs, as in: --group ppo runs/ppo-1 runs/ppo-2")
        name, *runs = words
        if os.path.isfile(os.path.join(name, "config.toml")) and os.path.dirname(os.path.normpath(name)):
            # With the name left out, the first run would take its place and drop out of the results.
            raise ValueError(f"--group takes a name first, but {name} is a run. Write: --group NAME {name} ...")
        groups.setdefault(name, []).extend(runs)
    return groups
