"""What the commands share: flags, and output that leaves users' text as it is."""

import json
import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

from rich import box
from rich.table import Table

import glt_env

from ..outputs import check_writable as check_writable
from .flags import parse as parse


@dataclass(kw_only=True)
class GameFlags:
    game: str | None = None
    """glt or greem. The game, table size and variant default to a named checkpoint's own."""
    num_players: int | None = None
    """2 to 5, and 3 by default; in GREEM 3 or 4, and 4 by default."""
    num_hands: int | None = None
    """1 to 100; by default, the game's own length."""
    reveal_trump: bool | None = None
    """GREEM: each trick's Scoring Deck card is turned up first, and names the trump."""
    tie_rule: str | None = None
    """GREEM: share or longest_suit."""

    def game_options(self, *agents: Any) -> dict[str, Any]:
        """Keyword arguments for `glt_env.env`."""
        return glt_env.game_options(*agents, **{field.name: getattr(self, field.name) for field in fields(GameFlags)})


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


def heading(options: dict[str, Any], games: int, brackets: str = "95% intervals") -> str:
    return f"{game_line(options)}\n{games:,} games, each from every seat. {brackets} are in brackets."


def about(agent: "glt_env.Agent", role: str) -> dict[str, Any]:
    """Keys that say which agent played."""
    return {
        role: agent.name,
        f"{role}_sha256": getattr(agent, "sha256", None),
        f"{role}_sampled": getattr(agent, "sample", None),
    }


def to_json(report: Any) -> str:
    """Strict JSON: an unbounded interval has null ends."""

    def finite(value: Any) -> Any:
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
