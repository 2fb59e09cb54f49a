"""A run's settings. They are the trainer's flags, and the keys of a config file."""

import dataclasses
import math
import os
import typing
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import glt_env

from . import machine

DEFAULT_STEPS = 8_000_000
DEFAULT_WIDTH, DEFAULT_DEPTH = 128, 2
MAX_STEPS_AN_UPDATE = 2**23
GAME_OPTIONS = ("game", "num_players", "num_hands", "reward", "reveal_trump", "tie_rule")

LIMITS: dict[str, tuple[float, float]] = {
    "steps": (1, 10**15),
    "minutes": (1e-6, 10**7),
    "seed": (0, 2**64 - 1),
    "save_every": (1, 10**15),
    "width": (8, 4096),
    "depth": (1, 16),
    "games": (1, 2**18),
    "minibatch_size": (1, 2**18),
    "epochs": (1, 100),
    "learning_rate": (0, 1000),
    "adam_rate": (0, 1000),
    "weight_decay": (0, 1),
    "entropy": (0, 1000),
    "final_entropy": (0, 1000),
    "clip": (1e-6, 1000),
    "gamma": (0, 1),
    "gae_lambda": (0, 1),
    "value_weight": (0, 1000),
    "max_grad_norm": (1e-6, 10**9),
    "threads": (1, 256),
    "rank_timeout": (1, 10**6),
}
CHOICES = {"optimiser": ("muon", "adam"), "precision": ("auto", "float32", "bfloat16")}


@dataclass(kw_only=True, frozen=True)
class Config:
    """Learn a policy by PPO self-play."""

    game: str | None = None
    """glt (the default) or greem. With init or against, the table defaults to that policy's."""
    num_players: int | None = None
    """2 to 5, and 3 by default; in GREEM 3 or 4, and 4 by default."""
    num_hands: int | None = None
    """1 to 100; by default, the game's own length."""
    reward: str = "margin"
    """margin, points or win."""
    reveal_trump: bool | None = None
    """GREEM: each trick's Scoring Deck card is turned up first, and names the trump."""
    tie_rule: str | None = None
    """GREEM: share or longest_suit."""

    steps: int | None = None
    """Real players' moves to train for, rounded up to a whole update. With no budget, about two minutes' worth."""
    minutes: float | None = None
    """Time in the training loop, summed over resumes, in place of steps."""
    seed: int = 0
    """Fixes the first weights, the deals and every random choice."""
    out: str | Path | None = None
    """A new or empty folder for the run; by default, a new one under runs/."""
    save_every: int | None = None
    """Steps between the checkpoints that are kept; by default, a tenth of the budget."""
    init: str | Path | None = None
    """Start from this policy: a file, a run folder, or ppo."""
    against: str | None = None
    """Train one seat against a table of this agent, in place of self-play."""
    tensorboard: bool = False
    """Write TensorBoard logs too."""

    width: int | None = None
    """Units in a layer of the trunk, which sizes the other layers too: 128, or the init policy's."""
    depth: int | None = None
    """Layers in the trunk: 2, or the init policy's."""

    games: int = 2048
    """Games played for each update, over all threads and ranks. Each is one hand, unless the reward is win."""
    minibatch_size: int = 4096
    """Decisions for each gradient step, over all threads and ranks."""
    epochs: int = 1
    """Passes over each update's decisions."""
    optimiser: str = "muon"
    """muon, which leaves biases and thin matrices to Adam; or adam for everything."""
    learning_rate: float = 0.03
    """Muon's peak rate. Both rates warm up briefly, then fall to zero."""
    adam_rate: float = 0.0025
    """Adam's peak rate."""
    weight_decay: float = 0.0
    """Decoupled decay of Muon's matrices."""
    entropy: float = 0.15
    """The entropy bonus at the start."""
    final_entropy: float = 0.03
    """The entropy bonus at the end."""
    clip: float = 0.2
    """PPO's limit on the change of a probability ratio."""
    gamma: float = 1.0
    """The discount for each decision at the table."""
    gae_lambda: float = 0.9
    """The decay of advantages for each decision at the table."""
    value_weight: float = 1.0
    """The weight of the critic's loss."""
    max_grad_norm: float = 10.0
    """Larger gradients are scaled down to this."""

    threads: int | None = None
    """For each process; by default its share of the cores, up to 4."""
    precision: str = "auto"
    """float32 or bfloat16; auto takes bfloat16 on a processor that has instructions for it."""
    device: str = "cpu"
    """cpu, cuda, cuda:N or mps; auto takes a GPU if there is one."""
    rank_timeout: float = 120.0
    """Seconds to wait for another process under torchrun."""

    def game_options(self) -> dict[str, Any]:
        """Keyword arguments for `glt_env.env`."""
        return {name: getattr(self, name) for name in GAME_OPTIONS if getattr(self, name) is not None}


def typed(name: str, value: Any) -> Any:
    """The value in its setting's own type, so that 1e5 is a whole number and 2 a fraction; or a ValueError."""
    hint = typing.get_type_hints(Config)[name]
    kinds = typing.get_args(hint) or (hint,)
    if hasattr(value, "item") and getattr(value, "ndim", 1) == 0:
        value = value.item()
    is_number = type(value) is int or (type(value) is float and math.isfinite(value))
    if is_number and name in LIMITS and not LIMITS[name][0] <= value <= LIMITS[name][1]:
        raise ValueError(f"{name} must be from {LIMITS[name][0]:,} to {LIMITS[name][1]:,}, not {value!r}")
    if is_number and float in kinds:
        return float(value)
    if is_number and int in kinds and value == int(value):
        return int(value)
    if isinstance(value, os.PathLike) and str in kinds:
        value = os.fspath(value)
    if type(value) not in kinds or type(value) is float:
        wanted = {int: "a whole number", float: "a number", bool: "true or false", str: "text"}[kinds[0]]
        raise ValueError(f"{name} must be {wanted}, not {value!r}")
    if name in CHOICES and value not in CHOICES[name]:
        raise ValueError(f"{name} must be one of {', '.join(CHOICES[name])}, not {value!r}")
    if isinstance(value, str) and any(letter < " " for letter in value):
        raise ValueError(f"{name} holds a control character: {value!r}. In a file, put a path in single quotes.")
    if value == "":
        raise ValueError(f"{name} is empty")
    return value


def checked(config: Config) -> Config:
    """Each setting checked on its own, and paths made absolute, so that a run resumes from any folder."""
    values = {name: typed(name, value) for name, value in vars(config).items()}
    if values["steps"] is not None and values["minutes"] is not None:
        raise ValueError("give steps or minutes, not both")
    for name in ("init", "against"):
        path, colon, options = (values[name] or "").partition(":sample=")
        if path and path not in glt_env.AGENT_NAMES and os.path.exists(path := os.path.expanduser(path)):
            values[name] = os.path.abspath(path) + colon + options
    return Config(**values)


def resolved(config: Config, own_network: bool = False) -> Config:
    """The config of a new run, with everything checked and every default that may vary filled in."""
    config = checked(config)
    options = glt_env.game_options(config.init, config.against, **config.game_options())
    env = glt_env.batch_env(1, **options)
    table: dict[str, Any] = {name: options.get(name) for name in GAME_OPTIONS}
    config, values = dataclasses.replace(config, **table), dict[str, Any]()
    if config.against is not None:
        glt_env.make_agent(config.against, env)
    if config.steps is None and config.minutes is None:
        values["steps"] = DEFAULT_STEPS
    values |= _network_size(config, env, own_network)
    values |= machine.settings(config.threads, config.precision, config.device, own_network)
    config = dataclasses.replace(config, **values)
    require_within_limits(config)
    return config


def require_within_limits(config: Config) -> None:
    """The limits that bind several settings together."""
    width, depth = config.width or 1, config.depth or 1
    if config.games < machine.ranks() * (config.threads or 1):
        raise ValueError(f"games={config.games} is too few to share among {machine.ranks()} x {config.threads} threads")
    if (steps := steps_an_update(config)) > MAX_STEPS_AN_UPDATE * machine.ranks():
        raise ValueError(
            f"games={config.games:,} makes an update of {steps:,} steps; the limit is {MAX_STEPS_AN_UPDATE:,}"
        )
    if width**2 * (depth + 5) > 2**27:
        raise ValueError(f"a network of width {width} and depth {depth} is over the limit in size")
    if config.minibatch_size * width * depth > 2**29:
        raise ValueError(f"minibatch_size x width x depth is over the limit of {2**29:,}")


def reads_totals(options: Mapping[str, Any]) -> bool:
    """Only `win` over several hands has a use for the totals. A policy that never saw them vary must not look."""
    return options.get("reward") == "win" and options.get("num_hands") != 1


def rollout_options(config: Config) -> dict[str, Any]:
    """The table to train at. Only `win` ties one hand to the next, so other rewards train on single hands."""
    options = config.game_options()
    return options if reads_totals(options) else options | {"num_hands": 1}


def steps_an_update(config: Config) -> int:
    env = glt_env.batch_env(1, **rollout_options(config))
    return config.games * env.num_hands * env.steps_per_hand


def initial_policy(config: Config) -> glt_env.PolicyFile:
    if config.init == "ppo":
        return glt_env.PolicyFile.shipped(**config.game_options())
    return glt_env.PolicyFile.load(str(config.init))


def _network_size(config: Config, env: glt_env.BatchEnv, own_network: bool) -> dict[str, Any]:
    if own_network:
        if config.width or config.depth:
            raise ValueError("width and depth size the standard network, not one of your own")
        return {}
    if config.init is None:
        return {"width": config.width or DEFAULT_WIDTH, "depth": config.depth or DEFAULT_DEPTH}
    start = initial_policy(config)
    glt_env.make_agent(start, env)
    if "value.weight" not in start.weights:
        raise ValueError(f"{config.init} has no critic, so it can be played but not trained further")
    if reads_totals(start.game_options) and not reads_totals(env.options):
        raise ValueError(f"{config.init} reads the totals, so it can only go on with the reward win and several hands")
    size = {name: start.architecture[name] for name in ("width", "depth")}
    for name, value in size.items():
        if getattr(config, name) not in (None, value):
            raise ValueError(f"{name} is {getattr(config, name)}, but the policy {config.init} has {name} {value}")
    return size
