"""`glt train`, which is also `python -m training.selfplay`."""

import math
import os
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import glt_env

from ..config.agents import agent_source, opponent_agents, with_absolute_paths
from ..config.checks import checked, checked_setting
from ..config.files import ConfigFile, read_config_file
from ..config.games import HANDS_TO_A_TARGET
from ..config.settings import OWN_NETWORK, Config
from ..parallel.ranks import own_rank
from ..run.launch import resume, train
from ..run.reading import POLICY, Run
from ..terminal import printable, say
from .flags import Placeholder, duration, given_flags

FINAL_HANDS = 6000
SLOW_SHARE = 0.1
"""The share of them that is played if an opponent searches, or is Python code."""
NO_BUDGET = {"steps": None, "minutes": None}


@dataclass(kw_only=True, frozen=True)
class Options(Config):
    """Train a policy by self-play. The defaults shown are those of ppo; mmd and dmc have some of their own."""

    minutes: Annotated[float | None, duration("m")] = None
    rank_timeout: Annotated[float, duration("s")] = Config.rank_timeout
    save_every: Annotated[int | None, Placeholder("N", partial(checked_setting, "save_every"))] = None
    network: Annotated[str | None, Placeholder("KIND|py:MODULE:NAME")] = None
    """history-network, suit-network, or a network of your own, which must be given again to resume."""
    imitate: Annotated[tuple[str, ...] | None, Placeholder("RECORDS|AGENT")] = None
    config: Path | None = None
    """A TOML file with any of the settings above. Flags override it."""
    resume: Path | None = None
    """Continue the run in this folder. With other settings too, start it there if the folder is new."""
    branch: Path | None = None
    """With --resume: go on in a copy in this new folder, though its code, rules or opponents have changed."""


def main(argv: list[str]) -> None:
    flags = given_flags(Options, argv, "glt train")
    network, config_path, folder, branch = (flags.pop(name, None) for name in ("network", "config", "resume", "branch"))
    if branch is not None and (folder is None or not (own_rank() or Run(folder).exists)):
        raise ValueError("--branch copies a run, so name one that exists with --resume")
    if own_rank():
        train(Config(), network)  # the main rank sends the real settings
        return
    file = read_config_file(config_path) if config_path else ConfigFile({}, {})
    _require_no_other_code(file, config_path, network)
    settings = _overridden(file.settings, flags)
    if network:
        settings.pop("network", None)
    if folder is None:
        folder = train(Config(**settings), network)
    elif settings.get("out") is not None and Path(settings["out"]).expanduser().resolve() != folder.resolve():
        raise ValueError(f"out is {settings['out']} and --resume is {folder}, but a run has one folder")
    elif Run(folder).exists or not (settings or network):
        _require_same_settings(Run(folder), settings)
        folder = resume(folder, network, branch=branch)
    else:
        folder = train(Config(**settings | {"out": folder}), network)
    _conclude(Run(folder), network)


def _overridden(settings: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Either kind of budget replaces the other, and a rule leaves the other rules as they are."""
    if settings.get("rules") and changes.get("rules"):
        changes = changes | {"rules": {**settings["rules"], **changes["rules"]}}
    return settings | (NO_BUDGET if changes.keys() & NO_BUDGET else {}) | changes


def _require_no_other_code(file: ConfigFile, path: Path | None, network: str | None) -> None:
    """Another run's config must not quietly start a run that lacks the code of the first."""
    for part, label in file.labels.items():
        if ":" in label and not (part == "network" and network):
            how = "give it as --network py:module:name" if part == "network" else f"pass {part}= to training.train"
            raise ValueError(f"{path} is for a run with the {part} {label}. Either {how}, or delete the file's labels.")


def _require_same_settings(run: Run, settings: dict[str, Any]) -> None:
    """A run keeps the settings that it started with."""
    saved = run.config
    wanted = checked(replace(saved, **_overridden({}, settings | {"rules": saved.rules})))
    absolute, game = with_absolute_paths(wanted), saved.game_options()
    # Each entry is a name, the run's value, and the ways to spell the wanted one.
    entries = [
        (name, getattr(saved, name), [getattr(wanted, name), getattr(absolute, name)])
        for name in [*settings, *NO_BUDGET]
    ]
    entries += [(name, game.get(name), [value]) for name, value in (settings.get("rules") or {}).items()]
    for name, stored, spellings in entries:
        value = spellings[0]
        if name != "out" and value not in (None, "auto") and stored not in spellings:
            raise ValueError(
                f"the run in {run.path} has {name} = {stored!r}, not {value!r}, and its settings cannot "
                "change. To go on with others, start a new run with --init."
            )


def _conclude(run: Run, network: str | None) -> None:
    was_measured = run.config.eval_against or run.config.imitate or any("nash_conv" in row for row in run.metrics())
    if was_measured and not (run.path / "curve.png").exists():
        from ..plots.curves import plot_runs  # Matplotlib would slow the start

        plot_runs([run.path], run.path / "curve.png")
    own_network = network is not None and run.config.network == OWN_NETWORK
    policy = glt_env.AgentSpec("path", os.fspath(run.path / POLICY), {"network": str(network)} if own_network else {})
    opponents, hands = _named_opponents(run.config), run.config.num_hands or 1
    is_slow = any(isinstance(agent, glt_env.SearchAgent) or name.startswith("py:") for name, agent in opponents.items())
    games = math.ceil(
        FINAL_HANDS * (SLOW_SHARE if is_slow else 1) / (HANDS_TO_A_TARGET if run.config.play_to else hands)
    )
    length: dict[str, Any] = {"num_hands": hands, "play_to": run.config.play_to}
    print(f"\n{glt_env.evaluate_many(str(policy), list(opponents.values()) or None, games, **length)}")
    print(f"Policy: {printable(str(policy))}")


def _named_opponents(config: Config) -> "dict[str, glt_env.Agent]":
    """Those that the run trained against and was measured against."""
    env, agents = glt_env.batch_env(1, **config.game_options()), {}
    for name in dict.fromkeys([*opponent_agents(config), *map(str, config.eval_against or ())]):
        try:
            agents[name] = glt_env.make_agent(agent_source(name, {}), env, seed=0)
        except ValueError as error:  # a finished run needs no opponent
            say(f"{name} is left out of the evaluation: {error}")
    return agents
