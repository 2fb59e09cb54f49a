"""From the settings that a user gave to those of a run, with every default filled in."""

import warnings
from contextlib import suppress
from dataclasses import replace
from importlib.util import find_spec
from typing import Any

import glt_env

from ..parallel import hardware
from ..parallel.ranks import world_size
from ..terminal import warn
from .agents import (
    AgentObjects,
    agent_source,
    names_a_shipped_policy,
    opponent_agents,
    opponent_shares,
    record_files,
    with_absolute_paths,
)
from .checks import checked
from .defaults import (
    DEFAULT_DEPTH,
    DEFAULT_STEPS,
    DEFAULT_WIDTH,
    HISTORY_NETWORK,
    MOST_STEPS_AN_UPDATE,
    STANDARD_NETWORKS,
    SUIT_NETWORK,
    TUNED_FOR_TRICK_GAMES,
    UNUSED,
    DefaultFloat,
    DefaultInt,
)
from .games import (
    FIRST_GAMES,
    reads_totals,
    released_reward_scale,
    rollout_env,
    sample_of,
    steps_per_update,
    with_game,
)
from .settings import OWN_NETWORK, SELF, Config

MAX_STEPS_PER_UPDATE = 2**23
MOST_DEFAULT_THREADS, MOST_DEFAULT_THREADS_IN_PYTHON = 16, 4
"""The second is for a run whose workers play or learn in Python, and so wait for its lock."""
LEAST_GAMES_A_THREAD = 32


def resolved(
    config: Config,
    objects: AgentObjects | None = None,
    own_network: bool = False,
    own_algorithm: bool = False,
    own_loss: bool = False,
) -> Config:
    """The config of a new run. Everything is checked, and nothing is left that could differ at a resume."""
    untouched = {name for name, value in vars(config).items() if isinstance(value, DefaultInt | DefaultFloat)}
    config, objects = checked(config), objects or {}
    if not own_algorithm:
        _require_used(config)
    opponents = [agent_source(name, objects) for name in opponent_agents(config)]
    start = [] if config.init is None else [config.init]
    options = glt_env.game_options(*start, *opponents, **_options_of_records(config) | config.game_options())
    if config.imitate and (own_algorithm or reads_totals(options)):
        raise ValueError("imitate learns single hands by its own loss; leave out algorithm, play_to and reward win")
    env = glt_env.batch_env(1, **options)
    if env.steps_per_hand == env.num_players:
        raise ValueError("each player gets one card from this deck, so there is nothing to learn; add a suit")
    for name in config.eval_against or ():
        glt_env.make_agent(agent_source(str(name), objects), env)
    for agent in (glt_env.make_agent(opponent, env) for opponent in opponents):
        if isinstance(agent, glt_env.StatefulAgent):
            raise ValueError(
                f"{agent.name} is a StatefulAgent, which needs a copy of its own for each game, and training moves for"
                " many games at once. It can be in eval_against, but cannot be an opponent."
            )

    values: dict[str, Any] = {"game_version": config.game_version or env.game_version}
    sample = sample_of(rollout_env(with_game(config, options)))
    values["reward_scale"] = config.reward_scale or (sample.spread if sample else released_reward_scale(env))
    if config.steps is None and config.minutes is None:
        values["steps"] = DEFAULT_STEPS
    if options["game"] not in FIRST_GAMES:
        tuned = {"games": min(config.games, MOST_STEPS_AN_UPDATE // (sample.steps if sample else env.steps_per_hand))}
        adapted = tuned if config.algorithm in ("dmc", "imitation") else tuned | TUNED_FOR_TRICK_GAMES
        values |= {name: value for name, value in adapted.items() if name in untouched}
    if config.eval_against is None:
        values["eval_against"] = _usual_yardsticks(env)
    config = replace(with_game(config, options), **values)
    config = replace(config, **_network(config, env, own_network))
    config = replace(config, **_hardware(config, own_network or own_algorithm or own_loss))
    require_runnable(config)
    return with_absolute_paths(config)


def require_runnable(config: Config) -> None:
    """What a run needs of this machine, and the limits that bind several settings together."""
    glt_env.game_options(game_version=config.game_version, **config.game_options())
    if config.tensorboard and not find_spec("tensorboard"):
        raise ValueError('tensorboard is not installed. In your clone of glt-env, run: pip install ".[tensorboard]"')
    hardware.available_device(config.device)
    width, depth, workers = config.width or 1, config.depth or 1, world_size() * (config.threads or 1)
    if config.games < workers:
        raise ValueError(
            f"games={config.games} is too few to share among {workers} threads; raise it, or lower threads"
        )
    if (steps := steps_per_update(config)) > MAX_STEPS_PER_UPDATE * world_size():
        raise ValueError(
            f"games={config.games:,} makes an update of {steps:,} steps; the limit is {MAX_STEPS_PER_UPDATE:,}"
        )
    if width**2 * (depth + 5) > 2**27:
        raise ValueError(f"a network of width {width} and depth {depth} is over the limit in size; lower one of them")
    if config.minibatch_size * width * depth > 2**29:
        raise ValueError(f"minibatch_size x width x depth is over the limit of {2**29:,}; lower one of them")


def initial_policy(config: Config) -> "glt_env.PolicyFile":
    """The policy that `init` names. It may be from other rules, as long as the observation has the same layout."""
    spec = glt_env.AgentSpec.parse(str(config.init))
    if set(spec.options.items()) - {("transfer", "true")}:
        raise ValueError(f"init takes a policy without options, not {config.init}")
    if spec.kind == "path":
        return glt_env.PolicyFile.load(spec.target)
    if not names_a_shipped_policy(spec):
        raise ValueError(f"init must be a policy file, a run folder or ppo, not {config.init}")
    return glt_env.PolicyFile.shipped(
        spec.target, game=config.game, num_players=config.num_players, **config.rules or {}
    )


def _options_of_records(config: Config) -> dict[str, Any]:
    """The game and the rules of the first record that the run imitates."""
    for file in record_files(config)[:1]:
        with warnings.catch_warnings(action="ignore"):  # they are given when the whole file is read
            options = glt_env.load_record(file).options
        if config.game not in (None, options["game"]):
            raise ValueError(f"game is {config.game}, but the records in {file} are of {options['game']}")
        return {name: value for name, value in options.items() if name not in ("num_hands", "play_to")}
    return {}


def _require_used(config: Config) -> None:
    defaults = Config(algorithm=config.algorithm)
    for name in UNUSED[config.algorithm]:
        if getattr(config, name) != getattr(defaults, name):
            users = " and ".join(algorithm for algorithm, unused in UNUSED.items() if name not in unused)
            raise ValueError(f"{name} is a setting of {users}, and {config.algorithm} would ignore it; leave it out")


def _usual_yardsticks(env: "glt_env.BatchEnv") -> tuple[str, ...]:
    names = []
    for name in ("heuristic", "ppo"):
        with suppress(ValueError):  # the game has none
            glt_env.make_agent(name, env)
            names.append(name)
    return tuple(names) or ("random",)


def _hardware(config: Config, has_own_code: bool) -> dict[str, Any]:
    is_compiled = (
        not has_own_code
        and list(opponent_shares(config)) == [SELF]
        and not opponent_agents(config)
        and config.precision != "bfloat16"
    )
    most = MOST_DEFAULT_THREADS_IN_PYTHON
    if is_compiled:
        most = min(max(config.games // (LEAST_GAMES_A_THREAD * world_size()), most), MOST_DEFAULT_THREADS)
    return {
        "threads": config.threads or min(glt_env.cpu_count(), most),
        "precision": "float32" if config.precision == "auto" else config.precision,
        "device": hardware.available_device(config.device),
    }


def default_network(env: "glt_env.BatchEnv") -> str:
    """The order of the tricks matters on a small deck, and has not paid for itself on the first games' full ones."""
    game = env.options["game"]
    is_full = (
        game in FIRST_GAMES and env.card_names == glt_env.batch_env(1, game, num_players=env.num_players).card_names
    )
    return SUIT_NETWORK if is_full else HISTORY_NETWORK


def _network(config: Config, env: "glt_env.BatchEnv", own_network: bool) -> dict[str, Any]:
    """Its kind and its size."""
    kind = config.network
    if own_network:
        if config.width or config.depth:
            raise ValueError("width and depth size the standard network; leave them out with a network of your own")
        return {"network": OWN_NETWORK}
    if kind == OWN_NETWORK:
        warn("the config is of a run with a network of your own. None was given, so this run has the standard one")
        kind = None
    if kind not in (None, *STANDARD_NETWORKS):
        raise ValueError(f"network must be py:module:name or one of {', '.join(STANDARD_NETWORKS)}, not {kind!r}")
    if config.init is None:
        width, depth = config.width or DEFAULT_WIDTH, config.depth or DEFAULT_DEPTH
        return {"network": kind or default_network(env), "width": width, "depth": depth}
    start = initial_policy(config)
    glt_env.make_agent(start, env, transfer=True)
    if "value.weight" not in start.weights:
        raise ValueError(f"{config.init} has no critic, so it can be played but not trained further")
    if reads_totals(start.game_options) and not reads_totals(env.options):
        raise ValueError(f"{config.init} reads the totals, so it needs several hands, and a target or the reward win")
    stored = {"network": start.architecture["kind"]} | {name: start.architecture[name] for name in ("width", "depth")}
    for (name, value), wanted in zip(stored.items(), (kind, config.width, config.depth), strict=True):
        if wanted not in (None, value):
            raise ValueError(f"{name} is {wanted}, but the policy {config.init} has {name} {value}")
    return stored
