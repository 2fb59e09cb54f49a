"""The games that a run trains on."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import glt_env

from .settings import Config

FIRST_GAMES = ("glt", "greem")
"""Their defaults are older than the rules that set every other game's."""
BUILT_IN_GAMES = (*FIRST_GAMES, "hearts", "oh_hell", "spades")
GAME_SPECS: dict[str, str] = {}
"""The py:module:name from which a command loaded each game."""


def with_game(config: Config, options: Mapping[str, Any]) -> Config:
    """The config for all of a table's options. Those that have no field of their own are its `rules`."""
    fields: dict[str, Any] = {name: options.get(name) for name in (*vars(glt_env.GameOptions()), "reward")}
    rules = {name: value for name, value in options.items() if name not in (*fields, "on_illegal")}
    fields["rules"] = rules or None
    return replace(config, **fields)


def reads_totals(options: Mapping[str, object]) -> bool:
    """Only `win` over several hands has a use for the totals. A policy that never saw them vary must not look."""
    return options.get("reward") == "win" and options.get("num_hands") != 1


def rollout_options(config: Config) -> dict[str, Any]:
    """The game options to train with. Only `win` ties one hand to the next, so other rewards train on single hands."""
    options = config.game_options()
    return options if reads_totals(options) else options | {"num_hands": 1}


def rollout_env(config: Config, games: int = 1) -> "glt_env.BatchEnv":
    return glt_env.batch_env(games, **rollout_options(config))


def released_reward_scale(env: "glt_env.BatchEnv") -> float:
    """That of a run whose config is older than version 4, and so does not store it."""
    if env.game not in FIRST_GAMES:
        return max(env.score_range[1] - env.score_range[0], 1) / 3
    return 8.0 if env.reward == "win" else 10.0 * min(len(env.card_names) / 27, 1.0)  # a small deck has fewer points


def hand_cycle(config: Config) -> int:
    """How many kinds of hand a run deals in equal shares. Whole games meet them by themselves."""
    options = config.game_options()
    return 1 if reads_totals(options) else glt_env.batch_env(1, **options).hand_cycle


def steps_per_update(config: Config) -> int:
    """At most, since hands may differ in length."""
    env = rollout_env(config)
    return config.games * env.num_hands * env.steps_per_hand
