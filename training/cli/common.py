"""What the commands that measure agents share: their flags, named groups of runs, and JSON."""

import json
import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import glt_env

from .flags import Placeholder


@dataclass(kw_only=True, frozen=True)
class FileOptions:
    game: Annotated[str | None, Placeholder("py:MODULE:NAME")] = None
    """A game of your own, if the files are of one. A file names its game, but never imports it."""

    def check_game(self, stored: Collection[str | None]) -> None:
        """Refuse a --game that is none of those in the files."""
        if self.game is not None and self.game not in stored:
            raise ValueError(f"--game is {self.game}, but the files are of {' and '.join(map(str, set(stored)))}")


@dataclass(kw_only=True, frozen=True)
class MeasuringOptions:
    seed: int = 0
    """Fixes every random choice, such as the deals and the agents' moves."""
    threads: int | None = None
    """How many threads to use. By default, one for each core."""
    json: bool = False
    """Print JSON in place of the table."""


def keywords(options: glt_env.GameOptions, but: Collection[str] = ()) -> dict[str, Any]:
    """A command's flags as the keyword arguments of the function that does its work, which has the same names."""
    left_out = {*vars(glt_env.GameOptions()), "json", *but}
    return {name: value for name, value in vars(options).items() if name not in left_out} | options.given_game_options()


def to_json(report: Mapping[str, object]) -> str:
    """Strict JSON, with our version: an unbounded interval has null ends."""
    loose = json.dumps({**report, "version": glt_env.__version__})
    return json.dumps(json.loads(loose, parse_constant=lambda _: None), indent=2)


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
