"""The trained attack: an ordinary run in which one seat learns against a table of the agent."""

import os
import time
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

import glt_env

from ..config.agents import names_a_shipped_policy, with_absolute_paths, with_named_objects
from ..config.games import reads_totals
from ..config.settings import Config
from ..run.launch import resume, train
from ..run.reading import Run
from .journal import different_setting

FINE_TUNING: dict[str, Any] = {"learning_rate": 0.004, "adam_rate": 0.0003, "entropy": 0.03, "final_entropy": 0.01}
"""Gentler than from scratch, so that the attacker keeps what its starting policy knows."""


def starting_policy(agent: "glt_env.AgentLike", game: dict[str, Any]) -> str | None:
    """The agent's own policy, if it is a standard network that ignores the totals; otherwise ppo, if there is one."""
    if isinstance(agent, str | os.PathLike | glt_env.AgentSpec):
        spec = glt_env.AgentSpec.parse(agent)
        if names_a_shipped_policy(spec) and "transfer" not in spec.options:
            return spec.target
        if spec.kind == "path" and not spec.options.keys() & {"network", "transfer"}:
            file = glt_env.PolicyFile.load(spec.target)
            if "value.weight" in file.weights and not reads_totals(file.game_options):
                return spec.target
    with suppress(glt_env.NoPolicyError):
        glt_env.PolicyFile.shipped(**game)
        return "ppo"
    return None


def new_folder() -> Path:
    name = f"exploit-{time.strftime('%Y%m%d-%H%M%S')}"
    folders = (Path("runs", f"{name}-{copy}" if copy > 1 else name) for copy in count(1))
    return next(folder for folder in folders if not folder.exists())


def train_best_response(config: Config, folder: Path, progress: bool) -> Run:
    """Train in a new folder, or finish the run that the same settings began there."""
    run = Run(folder)
    if not run.exists:
        train(replace(config, out=folder, **(FINE_TUNING if config.init else {})), progress=progress)
        return run
    config, objects = with_named_objects(config)
    saved = _what_must_match(run.config)
    for name, value in _what_must_match(with_absolute_paths(config)).items():
        if saved[name] != value:
            raise different_setting(folder, name, saved[name], value)
    if not run.finished:
        resume(folder, agents=list(objects.values()), progress=progress)
    return run


def _what_must_match(config: Config) -> dict[str, object]:
    attack = {"agent": config.against, "init": config.init, "steps": config.steps, "seed": config.seed}
    return attack | glt_env.game_options(**config.game_options())
