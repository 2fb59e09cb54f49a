"""`glt train`, which is also `python -m training.selfplay`."""

import re
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import pairwise
from pathlib import Path
from typing import Any

from .. import machine
from ..config import Config
from ..config_file import read_settings
from ..run_folder import POLICY, RunFolder
from ..runs import require_same, resume, train
from ..terminal import printable
from .common import parse
from .evaluate import Options as Evaluation
from .evaluate import report, show

PROGRAM = "glt train"
FINAL_HANDS = 6000


@dataclass(kw_only=True, frozen=True)
class Options(Config):
    """Learn a policy by PPO self-play."""

    config: Path | None = None
    """A TOML file with any of the settings above. Flags override it."""
    resume: Path | None = None
    """Continue the run in this folder. With training options, start it there if the folder is new."""


def main(argv: list[str]) -> None:
    argv = _with_whole_numbers(argv)
    options = parse(Options, argv, PROGRAM)
    if machine.rank():
        train(Config())  # rank 0 sends the real settings
        return
    settings = _given_settings(options, argv)
    if options.resume is None:
        folder = train(Config(**settings))
    elif settings.get("out") is not None and Path(settings["out"]).resolve() != options.resume.resolve():
        raise ValueError(f"out is {settings['out']} and --resume is {options.resume}, but a run has one folder")
    elif (run := RunFolder(options.resume)).holds_a_run or not settings:
        saved = run.config()
        require_same(saved, Config(**_overridden(vars(saved), settings)), run.path)
        folder = resume(run.path)
    else:
        folder = train(replace(Config(**settings), out=options.resume))
    _conclude(folder)


def _given_settings(options: Options, argv: list[str]) -> dict[str, Any]:
    """What the file and the flags say, without the defaults."""
    words = {re.sub("^--(no[-_])?", "", word.partition("=")[0]).replace("-", "_") for word in argv if word[:2] == "--"}
    flags = {name: getattr(options, name) for name in words & Config.__dataclass_fields__.keys()}
    return _overridden(read_settings(options.config) if options.config else {}, flags)


def _overridden(settings: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Either kind of budget replaces the other."""
    new_budget = {"steps": None, "minutes": None} if changes.keys() & {"steps", "minutes"} else {}
    return settings | new_budget | changes


def _with_whole_numbers(argv: list[str]) -> list[str]:
    """Let a count be typed as 2e6."""
    words = [part for word in argv for part in (word.split("=") if word.startswith(("--steps=", "--save")) else [word])]
    for index, (flag, word) in enumerate(pairwise(words), start=1):
        if flag in ("--steps", "--save-every", "--save_every") and re.fullmatch(r"\d+(\.\d+)?[eE]\+?\d\d?", word):
            words[index] = f"{Decimal(word):f}"
    return words


def _conclude(folder: Path) -> None:
    from ..plots.curves import plot_runs

    config = RunFolder(folder).config()
    if not (folder / "curve.png").exists():
        plot_runs([folder], folder / "curve.png")
    games = -(-FINAL_HANDS // (config.num_hands or 1))
    print()
    show(report(Evaluation(agent=str(folder / POLICY), games=games, num_hands=config.num_hands)))
    print(f"Policy: {printable(str(folder / POLICY))}")
